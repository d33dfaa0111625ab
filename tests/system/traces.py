"""Logs for the simulator to replay, in each format that it reads."""

KTH = "samples/traces/KTH-SP2-1996-2.swf.gz"
SDSC = "samples/traces/SDSC-BLUE-2000-4.2-cln.swf.gz"
MONDAY = 1772409600
HOUR = 3600


def job(submit, run, slots, limit=None, user=1, queue=1):
    return f"{submit} -1 {run} {slots} -1 -1 {slots} {limit or run} -1 1 {user} 1 -1 {queue}"


def swf(*jobs, slots=4):
    """A log that begins on a Monday's midnight. Queues 1 and 2 are low and high."""
    header = [f"; MaxProcs: {slots}", f"; UnixStartTime: {MONDAY}", "; TimeZone: 0",
              "; Queue: 1 low", "; Queue: 2 high"]
    records = [f"{number} {fields} -1 -1 -1" for number, fields in enumerate(jobs, 1)]
    return "\n".join([*header, *records, ""])


def torque(number, user, submit, start, end, hosts, more=""):
    return (f"03/02/2026 10:00:00;E;{number}.head;user={user} queue=batch qtime={MONDAY + submit} "
            f"start={MONDAY + start} end={MONDAY + end} exec_host={hosts} {more}\n")


def lsf(number, user, submit, start, end, hosts):
    blanks = '"" ' * 9
    return (f'"JOB_FINISH" "10.1" {MONDAY + end} {number} 500 0 1 {MONDAY + submit} 0 0 '
            f'{MONDAY + start} "{user}" "batch" {blanks}0 1 "{hosts}" 64 1.0 "" "true" '
            f'{"0 " * 19}"" "default" 0 1 "" "" 0 0 0\n')
