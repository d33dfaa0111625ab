/* conduct.h - the keys that say what is done to a job, and around it, on its hosts.
 * Each macro gives rows of a table of keys. `at` is the offset of the struct conduct that they
 * fill. */
#pragma once

#include "lsf/config/common.h"
#include "lsf/syntax/conduct.h"
#include "wire/codec.h"

/* Each fills a struct conduct, in the part that goes with the key's name. */
key_reader read_conduct;
key_reader read_conduct_limit; /* "[default] ceiling" */
key_reader read_reference_host;
key_reader read_container_driver;

/* The action of a job control: a signal, a command or, but for resuming, CHKPNT. */
conduct_parser conduct_parse_control;
conduct_parser conduct_parse_resumption;

/* Made on first use. */
Pb__Rules *conduct_rules(struct builder *builder, struct conduct *conduct);

/* clang-format off */
#define CONDUCT_COUNT_KEYS(at) \
    {"LOCAL_MAX_PREEXEC_RETRY", read_conduct, (at), \
     .doc = "How often a job's pre-execution may be tried. Unset: no limit."}, \
    {"LOCAL_MAX_PREEXEC_RETRY_ACTION", read_conduct, (at), \
     .doc = "SUSPEND or EXIT: what becomes of the job then."}, \
    {"REMOTE_MAX_PREEXEC_RETRY", read_conduct, (at), \
     .doc = "How often it may be tried for another cluster's job, which then returns. Unset: 5."}, \
    {"MAX_PREEXEC_RETRY", read_conduct, (at), .doc = "The older name of REMOTE_MAX_PREEXEC_RETRY."}, \
    {"MAX_JOB_REQUEUE", read_conduct, (at), \
     .doc = "After this many requeues for its exit code, a job is held."},

#define CONDUCT_AFFINITY_KEY(at) \
    {"DOCKER_IMAGE_AFFINITY", read_conduct, (at), \
     .doc = "Y: a job in Docker prefers hosts where its image has run."},

#define CONDUCT_POST_KEYS(at) \
    {"JOB_POSTPROC_TIMEOUT", read_conduct, (at), \
     .doc = "Minutes after which a post-execution command is killed."}, \
    {"JOB_INCLUDE_POSTPROC", .doc = "Slots are always held until post-execution ends."},

#define CONDUCT_JOB_KEYS(at) \
    {"CPULIMIT", read_conduct_limit, (at), \
     .doc = "[default] ceiling of a job's CPU time, each as [hours:]minutes[/host or model]."}, \
    {"SWAPLIMIT", read_conduct_limit, (at), \
     .doc = "[default] ceiling of a job's virtual memory."}, \
    {"PROCESSLIMIT", read_conduct_limit, (at), \
     .doc = "[default] ceiling of a job's processes at one time."}, \
    {"THREADLIMIT", read_conduct_limit, (at), \
     .doc = "[default] ceiling of a job's threads at one time."}, \
    {"CORELIMIT", read_conduct_limit, (at), \
     .doc = "[default] ceiling of each process's core file."}, \
    {"STACKLIMIT", read_conduct_limit, (at), \
     .doc = "[default] ceiling of each process's stack."}, \
    {"DATALIMIT", read_conduct_limit, (at), \
     .doc = "[default] ceiling of each process's data, in KB."}, \
    {"FILELIMIT", read_conduct_limit, (at), \
     .doc = "[default] ceiling of each file that a job writes, in KB."}, \
    {"JOB_WARNING_ACTION", read_conduct, (at), \
     .doc = "The signal that warns a job of its run limit or deadline."}, \
    {"JOB_ACTION_WARNING_TIME", read_conduct, (at), \
     .doc = "How long before, as [hours:]minutes."}, \
    {"PRE_EXEC", read_conduct, (at), \
     .doc = "Runs before each job. If it fails the job waits again; 99 ends the job."}, \
    {"POST_EXEC", read_conduct, (at), \
     .doc = "Runs after each job, whatever its outcome."}, \
    {"HOST_PRE_EXEC", read_conduct, (at), \
     .doc = "As PRE_EXEC, but first, and on each of the job's hosts."}, \
    {"HOST_POST_EXEC", read_conduct, (at), \
     .doc = "As POST_EXEC, but last, and on each of the job's hosts."}, \
    {"JOB_STARTER", read_conduct, (at), \
     .doc = "Wraps each job, whose command goes at %USRCMD or else at the end."}, \
    {"CONTAINER", read_conduct, (at), .guards_access = true, \
     .doc = "runtime[image(name) options(words)]: its jobs run in that container."}, \
    {"EXEC_DRIVER", read_container_driver, (at), .guards_access = true, \
     .doc = "context[user(name)]: who runs Docker's client. Unset: the daemons' user."}, \
    {"REQUEUE_EXIT_VALUES", read_conduct, (at), \
     .doc = "Exit codes that requeue a job: n, all, ~n, and EXCLUDE(n) to leave the host."}, \
    {"SUCCESS_EXIT_VALUES", read_conduct, (at), \
     .doc = "Exit codes besides 0 that make a job DONE."}, \
    {"MIG", read_conduct, (at), \
     .doc = "Minutes in SSUSP after which a checkpointable or rerunnable job is moved."}, \
    {"USE_PAM_CREDS", read_conduct, (at), \
     .doc = "Y or limits: jobs get the limits of the PAM service lsf. session: its session."}, \
    {"CPU_FREQUENCY", read_conduct, (at), \
     .doc = "The processors' frequency while an exclusive job runs, such as 2.5GHz."}, \
    CONDUCT_AFFINITY_KEY(at) \
    CONDUCT_COUNT_KEYS(at)

#define CONDUCT_QUEUE_KEYS(at) \
    CONDUCT_JOB_KEYS(at) \
    {"DEFAULT_HOST_SPEC", read_reference_host, (at), \
     .doc = "The host or model that CPU limits are meant for. Unset: the fastest."}, \
    {"PRE_POST_EXEC_USER", read_conduct, (at), \
     .doc = "Who runs the queue's pre- and post-execution commands. Unset: the job's owner."}, \
    {"CHKPNT", read_conduct, (at), \
     .doc = "dir [minutes]: its jobs are checkpointable, and are checkpointed that often."}, \
    {"JOB_IDLE", read_conduct, (at), \
     .doc = "A job whose CPU time over run time is below this is flagged as idle."}, \
    {"JOB_OVERRUN", read_conduct, (at), \
     .doc = "A job that runs for more minutes than this is flagged."}, \
    {"JOB_UNDERRUN", read_conduct, (at), \
     .doc = "A job that fails in fewer minutes than this is flagged."},

#define CONDUCT_APPLICATION_KEYS(at) \
    CONDUCT_JOB_KEYS(at) \
    CONDUCT_POST_KEYS(at) \
    {"SUSPEND_CONTROL", read_conduct, (at), \
     .doc = "A signal, a command or CHKPNT, with which its jobs are suspended."}, \
    {"RESUME_CONTROL", read_conduct, (at), \
     .doc = "A signal or a command, with which its jobs are resumed."}, \
    {"TERMINATE_CONTROL", read_conduct, (at), \
     .doc = "A signal, a command or CHKPNT, with which its jobs are ended."}, \
    {"ENV_VARS", read_conduct, (at), \
     .doc = "Variables for its jobs, as name='value',name='value'."}, \
    {"JOB_CWD", read_conduct, (at), \
     .doc = "The working directory of a job without -cwd. It takes the same patterns."}, \
    {"NICE", read_conduct, (at), \
     .doc = "The nice value of its jobs. It outranks the queue's."}, \
    {"CHKPNT_DIR", read_conduct, (at), \
     .doc = "Its jobs are checkpointable, into this directory."}, \
    {"CHKPNT_PERIOD", read_conduct, (at), \
     .doc = "Minutes between checkpoints."}, \
    {"CHKPNT_INITPERIOD", read_conduct, (at), \
     .doc = "Minutes until the first checkpoint."}, \
    {"CHKPNT_METHOD", read_conduct, (at), \
     .doc = "NAME: echkpnt.NAME and erestart.NAME do the work."},

#define CONDUCT_PARAMS_KEYS(at) \
    CONDUCT_AFFINITY_KEY(at) \
    CONDUCT_COUNT_KEYS(at) \
    CONDUCT_POST_KEYS(at) \
    {"DEFAULT_HOST_SPEC", read_reference_host, (at), \
     .doc = "The host or model that CPU limits are meant for. Unset: the fastest."}, \
    {"EADMIN_TRIGGER_DURATION", read_conduct, (at), \
     .doc = "Minutes between checks for idle and overrunning jobs. Unset: 1."}, \
    {"DETECT_IDLE_JOB_AFTER", read_conduct, (at), \
     .doc = "Minutes that a job runs before it can be flagged as idle. Unset: 20."},

#define CONDUCT_CONF_KEYS(at) \
    {"LSB_REQUEUE_TO_BOTTOM", read_conduct, (at), \
     .doc = "Y: a job that is requeued for its exit code goes behind the others."}, \
    {"LSB_SIGSTOP", read_conduct, (at), \
     .doc = "The signal that suspends jobs, in place of SIGSTOP."}, \
    {"LSB_EXIT_IF_CWD_NOTEXIST", read_conduct, (at), \
     .doc = "Y: a job that cannot enter its directory ends, and does not run in /tmp."}, \
    {"LSB_MAILPROG", read_conduct, (at), \
     .doc = "The sendmail program. If it is set, output that has no file is mailed too."}, \
    {"LSB_MAILTO", read_conduct, (at), \
     .doc = "Where mail goes. !U stands for the user, and !H for the host of submission."}, \
    {"LSB_JOB_REPORT_MAIL", read_conduct, (at), \
     .doc = "N: only jobs that ask for it have their report mailed."}, \
    {"LSB_ECHKPNT_METHOD", read_conduct, (at), \
     .doc = "As CHKPNT_METHOD, for jobs that name none."},
/* clang-format on */
