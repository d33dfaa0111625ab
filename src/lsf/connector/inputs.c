/* inputs.c - the file that each script is given. */
#include "client/json.h"
#include "lsf/connector/connector.h"

static json_t *nothing(struct arena *arena, const Pb__ScriptCall *call)
{
    return json_object();
}

static json_t *wanted_machines(struct arena *arena, const Pb__ScriptCall *call)
{
    const Pb__Origin *origin = call->request->origin;
    return json_pack("{s{so sI} so s{}}", "template", "templateId",
                     json_text(arena, origin->template_name), "machineCount",
                     (json_int_t)call->request->count, "rc_account",
                     json_text(arena, origin->account), "userData");
}

static json_t *machines(struct arena *arena, const Pb__ScriptCall *call)
{
    json_t *list = json_array();
    MESSAGE_EACH (machine, call, machines)
        json_array_append_new(list, json_pack("{so so}", "name", json_text(arena, (*machine)->name),
                                              "machineId", json_text(arena, (*machine)->id)));
    return json_pack("{so}", "machines", list);
}

static json_t *requests(struct arena *arena, const Pb__ScriptCall *call)
{
    json_t *list = json_array();
    MESSAGE_EACH (id, call, request_ids)
        json_array_append_new(list, json_pack("{so}", "requestId", json_text(arena, *id)));
    return json_pack("{so}", "requests", list);
}

static const struct {
    const char *name;
    json_t *(*input)(struct arena *arena, const Pb__ScriptCall *call);
} scripts[] = {
    [PB__SCRIPT__LIST_TEMPLATES] = {"getAvailableTemplates.sh", nothing},
    [PB__SCRIPT__REQUEST_MACHINES] = {"requestMachines.sh", wanted_machines},
    [PB__SCRIPT__RETURN_MACHINES] = {"requestReturnMachines.sh", machines},
    [PB__SCRIPT__SHOW_REQUESTS] = {"getRequestStatus.sh", requests},
    [PB__SCRIPT__LIST_RECLAIMED] = {"getReturnRequests.sh", machines},
    [PB__SCRIPT__LIST_MACHINES] = {"getAvailableMachines.sh", nothing},
};

const char *connector_script_name(Pb__Script script)
{
    INVARIANT((size_t)script < ARRAY_LEN(scripts));
    return scripts[script].name;
}

char *connector_input(struct arena *arena, const Pb__ScriptCall *call)
{
    json_t *input = scripts[call->script].input(arena, call);
    char *text = json_dumps(input, JSON_INDENT(2));
    char *line = arena_printf(arena, "%s\n", text);
    free(text);
    json_decref(input);
    return line;
}
