/* main.c - sluice-web, the program behind `sluice web`. */
#include "base/os/helper.h"
#include "base/os/loop.h"
#include "base/os/network.h"
#include "client/settings.h"
#include "web/options.h"
#include "web/web.h"
#include "wire/home.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    EXIT_TROUBLE = 1,
    EXIT_USAGE = 2,
};

/* A cluster that root did not start serves only its owner, so nobody else would do. */
static bool give_up_root(const char *name, struct error *err)
{
    struct stat folder;
    if (geteuid() != 0)
        return !name || FAIL(err, "only root can give --user");
    bool is_roots = stat(".", &folder) < 0 || folder.st_uid == 0;
    const struct passwd *account =
        name || is_roots ? getpwnam(text_or(name, "nobody")) : getpwuid(folder.st_uid);
    if (!account || account->pw_uid == 0 || account->pw_gid == 0)
        return FAIL(err, "name an account without privileges with --user");
    return (setgroups(0, NULL) == 0 && setgid(account->pw_gid) == 0 &&
            setuid(account->pw_uid) == 0) ||
           FAIL(err, "cannot become %s: %m", account->pw_name);
}

/* The account's other processes must not read tokens from this one's memory. LeakSanitizer has to.
 */
static void seal_process(void)
{
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
#ifdef __SANITIZE_ADDRESS__
    prctl(PR_SET_DUMPABLE, 1);
#else
    prctl(PR_SET_DUMPABLE, 0);
#endif
}

/* It works from the socket's folder, since the account may be unable to reach that by its path. */
static bool serve(struct arena *arena, struct web_options options, struct error *err)
{
    const char *home = home_locate(arena);
    struct web_terms terms = {home, basename(HOME_COMMAND_SOCKET),
                              settings_read_published(arena, home), options.skips_filters};
    if (chdir(home_path(arena, home, HOME_RUN)) < 0)
        return FAIL(err, "cannot use a cluster in %s (%m); start one with \"sluice up\"", home);
    loop_raise_file_limit();
    int listener = network_listen_or_pick(arena, &options.listen, err);
    if (listener < 0 || !give_up_root(options.user, err))
        return false;
    seal_process();
    printf("Sluice serves http://%s/\n", options.listen);
    fflush(stdout);
    server_run(terms, listener);
    return true;
}

int main(int argc, char **argv)
{
    helper_answer_help(argc, argv, "sluice web");
    struct web_options options;
    struct arena arena = {0};
    struct error err;
    int code = EXIT_USAGE;
    if (web_options_parse(argc, argv, &options, &err))
        code = serve(&arena, options, &err) ? 0 : EXIT_TROUBLE;
    if (code)
        fprintf(stderr, "sluice: %s\n", err.text);
    arena_free(&arena);
    return code;
}
