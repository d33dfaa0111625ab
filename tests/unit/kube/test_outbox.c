/* Whom the answer to a replaced patch is for. Calls are abandoned before the loop could make them.
 */
#include "kube/writes/outbox.h"
#include "testing.h"

static void note_subject(void *heard, uint64_t subject, const struct reply *reply)
{
    buffer_printf(heard, "%lu", subject);
}

static void stay_asleep(void *context)
{
}

static void post(struct outbox *outbox, struct buffer *heard, uint64_t subject)
{
    outbox_post(outbox,
                (struct letter_terms){URGENCY_STATUS, "PATCH", "/jobs/a/status", JSON_PATCH,
                                      note_subject, heard, subject},
                json_array());
}

static void an_answer_goes_to_the_subject_whose_patch_was_sent(void **state)
{
    struct event_base *loop = event_base_new();
    struct credentials credentials = {.server = "none://", .stale_ms = INT64_MAX};
    struct api *api = api_create(loop, &credentials);
    struct outbox *outbox = outbox_create(api, stay_asleep, NULL);
    struct buffer heard = {0};
    post(outbox, &heard, 1);
    post(outbox, &heard, 2);
    outbox_send(outbox, false);
    post(outbox, &heard, 3);
    api_abandon(api, CHANNEL_WRITES);
    outbox_send(outbox, false);
    api_abandon(api, CHANNEL_WRITES);
    assert_string_equal(buffer_finish(&heard, scratch), "23");
    assert_true(outbox_is_idle(outbox));
    api_destroy(api);
    outbox_destroy(outbox);
    event_base_free(loop);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_answer_goes_to_the_subject_whose_patch_was_sent),
    };
    return RUN_SUITE(tests);
}
