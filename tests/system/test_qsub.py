"""qsub: its options, directives, resources and dependencies."""

import pytest

from harness import as_user, executable, wait_for
from torque import BATCH, qmgr, qsub, qsub_refusal


def test_it_prints_the_id_and_the_job_shows_in_bjobs(cluster):
    (cluster.work / "sim.sh").write_text("exec sleep 3600\n")

    result = cluster.up().run("qsub", "-A", "chip", "sim.sh", "-l", "walltime=10:30")

    assert (result.stdout, result.stderr) == ("1.sluice\n", "")
    cluster.wait_states({1: "RUN"})
    assert list(cluster.records("job_name proj runtimelimit", 1)[0].values()) == [
        "sim.sh", "chip", "10.5"]
    assert cluster.out("qsub", "-z", input="true\n") == ""
    assert cluster.field(2, "job_name") == "STDIN"
    assert cluster.run("qsub", "--version").stderr.startswith("Version: ")


SCRIPT = """#!/bin/sh
: a remark

##PBS -N commented
# PBS -N commented
 \t#PBS -N 'name' -l nodes=1:ppn=2,\\
    walltime=60 # a remark
#PBS -A first
true
#PBS -A late
"""


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_directives_end_at_the_first_command_and_yield_to_the_command_line(cluster, saved):
    result = cluster.up().run("qsub", "-l", "walltime=120", input=saved(SCRIPT))

    assert "line 10 of the script is not read" in result.stderr
    assert cluster.finish(1) == "DONE"
    assert list(cluster.records("job_name min_req_proc runtimelimit proj", 1)[0].values()) == [
        "name", "2", "2.0", "first"]


def test_the_prefix_can_be_changed(cluster):
    script = "#PBS -N usual\n#X -N other\ntrue\n"
    jobs = [qsub(cluster.up(), "-C", "#X", script=script), qsub(cluster, "-C", "", script=script),
            qsub(cluster, script=script, env={"PBS_DPREFIX": "#X"})]

    assert [cluster.field(job, "job_name") for job in jobs] == ["other", "STDIN", "other"]


def test_mistakes_are_refused_with_their_cause(cluster):
    cluster.up()
    (cluster.work / "binary").write_bytes("true\n".encode("utf-16"))

    for code, words, cause in [
            (1, "missing", "script file 'missing' cannot be loaded - No such file or directory"),
            (1, "binary", "file must be an ascii script"),
            (2, "-l mem=1.5gb", "illegal -l value: mem needs a whole number"),
            (2, "-l walltime=1:2:3:4:5", "illegal -l value"),
            (2, "-l nodes=0", "illegal -l value"),
            (2, "-l nodes=1:ppn=0", "illegal -l value"),
            (2, "-l nodes=1,ncpus=2", "Jobs may not mix -l nodes with -l size or -l ncpus"),
            (2, "-l place=nowhere", "place takes only"),
            (189, "-l colour=2", "Unknown resource type"),
            (2, "-t 3-1", "illegal -t value"),
            (2, "-t 1-3,2", "illegal -t value"),
            (2, "-j x", "illegal -j value"),
            (2, "-p 1024", "illegal -p value"),
            (2, "-a 2561", "illegal -a value"),
            (2, "-D /", "not supported"),
            (2, "-W x=COLOUR:red", "not supported"),
            (2, "-W depend=sometime:1", "no kind of dependency"),
            (208, "-W depend=afterok:77", "Invalid Job Dependency"),
            (2, "-v A='x", "illegal -v value"),
            (2, "-I -t 1-2", "cannot be an array"),
            (2, "-Y", "invalid option")]:
        assert cause in qsub_refusal(cluster, code, *words.split()), words
    assert "line 2" in cluster.run("qsub", input="\n#PBS -N a b\ntrue\n", code=2).stderr
    assert qsub(cluster) == 1


@pytest.mark.parametrize("resources, hosts", [
    ("nodes=1:ppn=3", [3]),
    ("ncpus=3", [3]),
    ("nodes=2:ppn=2", [4]),
    ("nodes=2:ppn=3", [3, 3]),
    ("procs=6", [2, 4]),
    ("nodes=4,tpn=2", [2, 2]),
    ("nodes=host2:ppn=4+1:ppn=2", [2, 4]),
    ("select=2:ncpus=2:mem=1GB", [4]),
    ("select=2:ncpus=2:mem=5gb", [2, 2]),
    ("select=2:ncpus=1,place=scatter", [1, 1]),
    ("select=1:ncpus=1+1:ncpus=1,place=scatter", [1, 1]),
    ("nodes=2,place=scatter", [1, 1]),
    ("select=1:ncpus=2:ngpus=1+1:ngpus=1,place=pack", [3]),
    ("nodes=2:ppn=1:gpus=1", [1, 1]),
    ("nodes=2,pmem=5G", [1, 1]),
    ("nodes=2,mem=10gb", [1, 1]),
])
def test_how_tasks_lie(cluster, resources, hosts):
    job = qsub(cluster.up(hosts=2, words=["--gpus", 2]), "-l", resources)

    cluster.wait_states({job: "RUN"})
    used = [int(line.split()[4]) for line in cluster.out("bhosts").splitlines()[1:]]
    assert sorted(filter(None, used)) == hosts


def test_an_exclusive_job_keeps_its_node_and_one_that_can_never_fit_says_so(cluster):
    whole, other = qsub(cluster.up(), "-n"), qsub(cluster)

    cluster.wait_states({whole: "RUN", other: "PEND"})
    assert "could ever run" in cluster.run("qsub", "-l", "mem=9gb", input="true\n").stderr


@pytest.mark.parametrize("kind, after_success, after_failure", [
    ("afterok", "DONE", "EXIT"), ("afternotok", "EXIT", "DONE"), ("afterany", "DONE", "DONE"),
    ("after", "DONE", "DONE")])
@pytest.mark.parametrize("turned", [False, True])
def test_dependencies_in_either_direction(cluster, kind, after_success, after_failure, turned):
    cluster.up()
    for script, outcome in [("true\n", after_success), ("false\n", after_failure)]:
        if turned:
            later = qsub(cluster, "-W", "depend=on:1", script="true\n")
            assert list(cluster.why(later)) == ["dependency"]
            before = kind.replace("after", "before")
            earlier = qsub(cluster, "-h", "-W", f"depend={before}:{later}.sluice", script=script)
        else:
            earlier = qsub(cluster, "-h", script=script)
            later = qsub(cluster, "-W", f"depend={kind}:{earlier}.sluice", script="true\n")
        assert list(cluster.why(later)) == ["dependency"]

        cluster.run("qrls", earlier)

        assert cluster.finish(later) == outcome


def test_kinds_of_dependency_mix_freely(cluster):
    array = qsub(cluster.up(), "-h", "-t", "0-3", script="true\n")
    single = qsub(cluster, "-h", script="false\n")
    job = qsub(cluster, "-W", f"depend=afterokarray:{array}[][2],afterok:{array}[0].head,umask=27",
               "-W", f"depend=afternotok:{single},on:1", script="true\n")
    cluster.crash_and_restart()
    steps = [["qrls", "-t", "2-3", f"{array}[]"], ["qrls", single], ["qrls", f"{array}[0]"],
             ["qsub", "-W", f"depend=beforeany:{job}"]]

    for step in steps:
        assert list(cluster.why(job)) == ["dependency"], step
        cluster.run(*step, input="true\n")

    assert cluster.finish(job) == "DONE"
    assert cluster.states(array)[1] == "PSUSP"
    assert "left open" in qsub_refusal(cluster, 208, "-W", f"depend=beforeok:{array}")


def test_jobs_in_step_wait_for_each_other(cluster):
    first = qsub(cluster.up(), "-W", "depend=synccount:2")
    second = qsub(cluster, "-W", f"depend=syncwith:{first}")
    assert [list(cluster.why(job)) for job in (first, second)] == [["dependency"]] * 2

    third = qsub(cluster, "-W", f"depend=syncwith:{first}")

    cluster.wait_states(dict.fromkeys([first, second, third], "RUN"))


def test_a_start_time_that_has_passed_today_means_tomorrow(cluster):
    job = qsub(cluster.up(), "-a", "0000")
    past = qsub(cluster, "-a", "200101010000.30")

    cluster.wait_states({job: "PEND", past: "RUN"})
    assert "00:00" in cluster.why(job)["begin-time"]


def test_root_submits_for_another_and_anyone_else_names_a_project(site):
    qmgr(site.up(), BATCH)

    jobs = [qsub(site, "-h", "-P", "daemon"), qsub(site, "-h", "-P", "daemon", **as_user("bin"))]

    assert [list(each.values()) for each in site.records("user proj", *jobs)] == [
        ["daemon", "default"], ["bin", "daemon"]]


def test_an_interactive_job_gets_the_commands_streams_and_gives_its_code(cluster):
    result = cluster.up().run("qsub", "-I", "-x", "tr a b; exit 3", input="aa\n", code=3)

    assert result.stdout == ("qsub: waiting for job 1.sluice to start\n"
                             "qsub: job 1.sluice ready\n\nbb\n\nqsub: job 1.sluice completed\n")


def test_an_interactive_job_that_is_deleted_while_it_waits_says_so(cluster):
    command = cluster.up().start("qsub", "-I", "-h")
    wait_for(lambda: cluster.run("qdel", 1, code=None).returncode == 0, "the job")

    assert "apparently deleted" in command.communicate()[1]
    assert command.returncode == 1


FILTER = """#!/bin/sh
case "$*" in *forbidden*) echo "no such names here" >&2; exit 1;; esac
echo "#PBS -A filtered"
cat
"""


def test_the_sites_filter_rewrites_or_refuses_a_script(cluster):
    program = executable(cluster.folder / "site filter", FILTER)
    cluster.up({"torque.cfg": f"submitfilter\t{program}\r\nRERUNNABLEBYDEFAULT false\r\n"})

    job = qsub(cluster)

    assert cluster.field(job, "proj") == "filtered"
    cluster.wait_states({job: "RUN"})
    cluster.run("qrerun", job, code=192)
    assert qsub_refusal(cluster, 1, "-N", "forbidden").startswith("no such names here\n")
    assert "administratively rejected" in qsub_refusal(cluster, 1, "-I", "-N", "forbidden")
    program.write_text(FILTER.replace("\n", "\r\n"))
    assert "CRLF" in qsub_refusal(cluster, 1)
    cluster.configure({"torque.cfg": "SUBMITFILTR /bin/cat\n"})
    assert "did you mean SUBMITFILTER?" in cluster.out("sluice", "check", cluster.config, code=1)


def test_a_job_that_was_deleted_while_it_waited_never_started(cluster):
    held = qsub(cluster.up(), "-h")
    job = qsub(cluster, "-W", f"depend=after:{held}", script="true\n")

    cluster.run("qdel", held)

    assert cluster.finish(job) == "EXIT"


def test_habits_of_shells_web_pages_and_pbs_pro(cluster):
    script = "#PBS -o ~/x -l select=1:ompthreads=3\n#PBS\u00a0-N lost\necho $OMP_NUM_THREADS\n"

    result = cluster.up().run("qsub", "-h", input=script)

    assert "line 2 of the script is a comment" in result.stderr
    shown = cluster.out("qstat", "-f", "-1", 1)
    assert "$HOME/x" in shown and "OMP_NUM_THREADS=3" in shown
