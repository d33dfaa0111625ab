"""bkill, bstop and bresume."""

from harness import process_state, queue, wait_for, wait_gone


def start(cluster, prelude=":"):
    """Returns a running job, and its process."""
    job = cluster.submit(f"{prelude}; echo $$ > pid.$LSB_JOBID; while :; do sleep 0.02; done")
    return job, int(cluster.wait_file(f"pid.{job}"))


def result(cluster, job):
    cluster.finish(job)
    return cluster.out("bjobs", "-noheader", "-o", "stat exit_code exit_reason", job).strip()


def test_the_ways_of_killing_a_running_job(cluster):
    cluster.up()
    for words, verb, ending in [
            ([], "terminated", "EXIT 130 TERM_OWNER: job killed by owner"),
            (["-d"], "terminated", "DONE - -"),
            (["-r"], "terminated", "EXIT - TERM_FORCE_OWNER: "),
            (["-s", "SIGTERM"], "signaled", "EXIT 143"),
            (["-s", "9"], "signaled", "EXIT 137")]:
        job, process = start(cluster)
        assert cluster.out("bkill", *words, job) == f"Job <{job}> is being {verb}\n"
        assert result(cluster, job).startswith(ending), words
        wait_gone(process)


def test_killing_a_pending_job(cluster):
    cluster.up()
    for words in (["-C", "not needed"], ["-s", "TERM"]):
        job = cluster.submit("-H", "true")
        cluster.run("bkill", *words, job)
        assert result(cluster, job) == "EXIT - TERM_OWNER: job killed by owner"
    assert cluster.field(1, "kill_reason") == "not needed"


def test_a_signal_that_the_job_handles(cluster):
    job, _ = start(cluster.up(), "trap 'echo got > signal' USR1")
    cluster.run("bkill", "-s", "usr1", job)
    assert cluster.wait_file("signal") == "got\n"
    assert cluster.states(job) == ["RUN"]
    assert "USR1" in cluster.out("bkill", "-l").split()


def test_stopping_and_resuming(cluster):
    job = cluster.up(slots=1).submit("echo $$ > pid; exec sleep 3600")
    process = int(cluster.wait_file("pid"))
    waiting = cluster.hold_slots()
    for stop, resume in [(["bstop"], ["bresume"]),
                         (["bkill", "-s", "STOP"], ["bkill", "-s", "CONT"])]:
        assert cluster.out(*stop, job) == "Job <1> is being stopped\n"
        wait_for(lambda: process_state(process) == "T", "the process to stop")
        assert cluster.states(job, waiting) == ["USUSP", "PEND"]
        cluster.run(*stop, waiting)
        assert cluster.states(waiting) == ["PSUSP"]
        assert cluster.out(*resume, job, waiting) == (
            "Job <1> is being resumed\nJob <2> is being resumed\n")
        cluster.wait_states({job: "RUN", waiting: "PEND"})
        wait_for(lambda: process_state(process) != "T", "the process to go on")
    cluster.run("bstop", job)
    cluster.run("bkill", job)
    cluster.wait_states({job: "EXIT", waiting: "RUN"})


def test_choosing_jobs_without_ids(cluster):
    cluster.up({"lsb.queues": queue("normal") + queue("other")}).run("badmin", "hclose")
    for words in ("-J a", "-J a", "-J b", "-q other", "-q other", "-q other", "", ""):
        cluster.submit(*words.split(), "true")
    for words, jobs in [("bstop", [8]), ("bresume", [8]), ("bkill -J a", [1, 2]),
                        ("bkill -q other", [6]), ("bkill -q other 0", [4, 5]),
                        ("bstop 0", [3, 7, 8]), ("bkill 0", [3, 7, 8])]:
        lines = cluster.out(*words.split()).splitlines()
        assert [line.split()[1] for line in lines] == [f"<{job}>" for job in jobs], words
    assert cluster.run("bkill", 0, code=255).stderr == "No matching job found\n"


def test_every_operand_is_tried(cluster):
    done, held = cluster.up().submit("-K", "true"), cluster.submit("-H", "true")
    outcome = cluster.run("bkill", 99, done, held, code=255)
    assert outcome.stdout == "Job <2> is being terminated\n"
    assert outcome.stderr == "Job <99>: No matching job found\nJob <1>: Job has already finished\n"


def test_mistakes_touch_no_job(cluster):
    running, held = cluster.up().hold_slots(), cluster.submit("-H", "true")
    for words, said in [
            (["bkill"], "Job ID or one of"),
            (["bkill", "-J", "", "0"], "-J: This option needs a value."),
            (["bkill", "-q", "", "0"], "-q: This option needs a value."),
            (["bkill", "0[3]"], "0[3]: Illegal job ID."),
            (["bkill", held, "0"], "0: Illegal job ID."),
            (["bkill", running, "abc"], "abc: Illegal job ID."),
            (["bkill", "-s", "NOSUCH", running], "NOSUCH: Illegal signal value."),
            (["bkill", "-s", "USR1", held], "Job <2>: Job has not started yet"),
            (["bkill", "-stat", "odd"], "odd: -stat takes"),
            (["bkill", "-g", "/group", "0"], "No matching job found"),
            (["bresume", running], "Job <1>: Job is not suspended")]:
        assert cluster.run(*words, code=255).stderr.startswith(said), words
    assert cluster.states(running, held) == ["RUN", "PSUSP"]
