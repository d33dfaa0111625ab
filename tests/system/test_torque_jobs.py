"""What a job from qsub finds on its hosts, and how it ends."""

import os
import pwd
import re
from pathlib import Path

import pytest
from harness import ME, as_user, executable, program, queue, skip_outside_ci, wait_for
from torque import BATCH, qmgr, qsub

MY_HOME = pwd.getpwnam(ME).pw_dir
TWO_HOSTS = ["-l", "nodes=host1:ppn=2+host2:ppn=2"]


@pytest.fixture
def site(cluster):
    return started(cluster)


def started(cluster, files=None, **options):
    cluster.up(files, hosts=2, **options)
    qmgr(cluster, BATCH + "set server server_name = head\n")
    return cluster


def run(cluster, script, *words, **options):
    """Returns the output and the errors of a job that has ended."""
    job = qsub(cluster, *words, script=script, **options)
    cluster.finish(job)
    return tuple((cluster.work / f"STDIN.{kind}{job}").read_text() for kind in "oe")


def exit_status(cluster, job):
    def logged():
        logs = cluster.home.glob("server_priv/accounting/2*")
        return re.search(rf";E;{job}\..* Exit_status=(\S+)", "".join(p.read_text() for p in logs))
    return int(wait_for(logged, "an E record")[1])


def install(cluster, **scripts):
    """`prologue_user="text"` makes mom_priv/prologue.user."""
    folder = cluster.config / "mom_priv"
    for name, text in scripts.items():
        (executable if name == "config" else program)(folder / name.replace("_", "."), text)
    return folder


def test_a_job_starts_at_home_with_torques_variables(site):
    output, errors = run(site, "env; cat $PBS_NODEFILE >&2", *TWO_HOSTS, "-l", "walltime=90",
                         "-v", "WANTED=a b", env={"UNWANTED": "1"})

    found = dict(line.split("=", 1) for line in output.splitlines())
    assert errors == "host1\nhost1\nhost2\nhost2\n"
    assert found.items() >= {
        "PWD": MY_HOME, "HOME": MY_HOME, "USER": ME, "SHELL": "/bin/sh",
        "HOSTNAME": "host1", "WANTED": "a b", "PBS_JOBID": "1.head", "PBS_JOBNAME": "STDIN",
        "PBS_QUEUE": "batch", "PBS_O_QUEUE": "batch", "PBS_O_WORKDIR": str(site.work),
        "PBS_O_HOME": str(site.folder), "PBS_SERVER": "head", "PBS_ENVIRONMENT": "PBS_BATCH",
        "PBS_NP": "4", "PBS_NUM_NODES": "2", "PBS_NUM_PPN": "2", "PBS_WALLTIME": "90",
        "PBS_NODENUM": "0", "PBS_VNODENUM": "0", "PBS_TASKNUM": "1"}.items()
    assert not [name for name in found if name.startswith(("LS", "UNWANTED", "PBS_ARRAY"))]


def test_the_first_line_chooses_the_interpreter(site):
    assert run(site, '#!/usr/bin/awk -f\nBEGIN { print ARGV[1] "|" ARGV[2] }',
               "-F", "'a $b' c") == ("a $b|c\n", "")


def test_select_has_a_line_for_each_mpi_process(site):
    assert run(site, "cat $PBS_NODEFILE", "-l", "select=2:ncpus=3:mpiprocs=1,place=scatter"
               )[0].split() in (["host1", "host2"], ["host2", "host1"])


def test_the_gpu_file_names_each_device(cluster):
    cluster.up(words=["--gpus", 2])
    assert run(cluster, "cat $PBS_GPUFILE; echo $CUDA_VISIBLE_DEVICES",
               "-l", "nodes=1:gpus=2") == ("host1-gpu0\nhost1-gpu1\n0,1\n", "")


def test_jobs_and_sessions_begin_with_a_login_shell(site):
    shell = program(site.folder / "shell",
                    'echo "shell $1"; [ "$1" = -l ] && shift; exec /bin/sh "$@"')

    said = site.out("qsub", "-I", "-S", shell, input="echo $PBS_ENVIRONMENT $PWD")

    assert f"\nshell -l\nPBS_INTERACTIVE {MY_HOME}\n" in said
    assert re.fullmatch(r"shell -c\nshell \S+\.sh\njob\n", run(site, "echo job", "-S", shell)[0])


def test_a_job_that_runs_again_adds_to_its_output(site):
    (site.work / "STDIN.o1").write_text("stale\n")
    job = qsub(site, "-d", ".",
               script="echo run; [ -e up ] || { echo > up; exec sleep 3600; }")
    site.wait_file("up")
    site.run("qrerun", job)
    assert site.finish(job) == "DONE"
    assert (site.work / "STDIN.o1").read_text() == "run\nrun\n"


def test_kept_output_goes_to_the_owners_home(site):
    name = f"kept{os.getpid()}"
    kept = Path(MY_HOME) / f"{name}.o1"
    site.finish(qsub(site, "-N", name, "-k", "o", "-o", "no", script="echo here"))
    text = kept.read_text()
    kept.unlink()
    assert (text, [path.name for path in site.work.iterdir()]) == ("here\n", [f"{name}.e1"])


def test_a_job_does_not_run_without_the_directory_that_it_named(site):
    (site.work / "gone").mkdir()
    job = qsub(site, "-h", "-d", "gone", script="echo ran")
    (site.work / "gone").rmdir()
    site.run("qrls", job)

    assert exit_status(site, job) == -2
    assert (site.work / "STDIN.o1").read_text() == ""
    assert (site.work / "STDIN.e1").read_text() == (
        f"sluice: cannot enter {site.work}/gone (No such file or directory), "
        "so the job did not run\n")


def test_output_is_named_and_joined(site):
    (site.work / "logs").mkdir()
    cases = [["-j", "oe"], ["-j", "eo", "-N", "x"], ["-o", "logs", "-e", "/dev/null"],
             ["-o", "$PBS_JOBID.${PBS_JOBNAME}.$NONE", "-e", "$PBS_O_WORKDIR"],
             ["-t", "0-1", "-o", "a%J", "-j", "oe"]]
    for words in cases:
        qsub(site, *words, script="echo o$PBS_ARRAYID$PBS_ARRAY_INDEX; echo e >&2")
    wait_for(lambda: set(site.states(1, 2, 3, 4, 5)) == {"DONE"}, "all to end")

    assert {str(path.relative_to(site.work)): path.read_text()
            for path in site.work.rglob("*") if path.is_file()} == {
        "STDIN.o1": "o\ne\n", "x.e2": "o\ne\n", "logs/STDIN.o3": "o\n",
        "4.head.STDIN.$NONE": "o\n", "STDIN.e4": "e\n", "a%J-0": "o00\ne\n", "a%J-1": "o11\ne\n"}


def test_bpeek_reads_a_running_job(site):
    job = qsub(site, script="echo early; exec sleep 3600")
    wait_for(lambda: "early" in site.out("bpeek", job, code=None), "the output")


def test_files_are_staged(site):
    (site.work / "in").write_text("data\n")
    (site.work / "run").mkdir()
    run(site, "tr a-z A-Z < copy > result", "-d", "run", "-W",
        f"stagein=copy@head:{site.work}/in,stageout=result@head:{site.work}/$PBS_JOBID")
    assert (site.work / "1.head").read_text() == "DATA\n"


def test_exit_status_tells_a_code_from_a_signal(site):
    assert run(site, "nice; exit 143", "-l", "nice=19")[0] == "19\n"
    job = qsub(site, "-d", ".", script="echo > up; exec sleep 3600")
    site.wait_file("up")
    site.run("qdel", job)
    assert (exit_status(site, 1), exit_status(site, job)) == (143, 271)


@pytest.mark.parametrize("delay, killer", [("0", ["bkill"]), ("600", ["qdel", "-W", "0"])])
def test_sigkill_follows_sigterm_after_the_delay(site, delay, killer):
    job = qsub(site, "-d", ".", "-K", delay, script="trap '' TERM; echo > up; exec sleep 3600")
    site.wait_file("up")
    site.run(*killer, job)
    assert exit_status(site, job) == 265


@pytest.mark.parametrize("limit, script, status, line", [
    ("walltime=1", "exec sleep 60", -11, r"walltime \d+ exceeded limit 1"),
    ("cput=1", "while :; do :; done", -12, r"cput \d+ exceeded limit 1"),
    ("mem=20mb", "(head -c 60M /dev/zero; sleep 60) | tail", -10,
     r"mem \d+ exceeded limit 20971520"),
    ("vmem=1mb", "exec sleep 60", -10, r"vmem \d+ exceeded limit 1048576"),
])
def test_a_job_is_told_which_limit_killed_it(site, limit, script, status, line):
    errors = run(site, script, "-l", limit)[1]

    # The shell may live long enough to say that its command was killed.
    assert re.fullmatch(f"(?:(?:Killed|Terminated)\n)*=>> PBS: job killed: {line}\n", errors)
    assert exit_status(site, 1) == status


def test_mail_follows_the_mail_points(cluster):
    sendmail = program(cluster.folder / "sendmail", f"cat >> {cluster.work}/mail")
    started(cluster, {"lsf.conf": f"LSB_MAILPROG={sendmail}\n"})

    run(cluster, "exit 1")
    run(cluster, "exit 0", "-m", "af")
    run(cluster, "exit 3", "-m", "f", "-M", "a@b.example")
    run(cluster, "exec sleep 60", "-l", "walltime=1")

    assert re.findall("^(?:To|Subject|Exit_status|Execution|Aborted).*",
                      (cluster.work / "mail").read_text(), re.M) == [
        "To: a@b.example", "Subject: PBS JOB 3.head", "Execution terminated", "Exit_status=3",
        f"To: {ME}", "Subject: PBS JOB 4.head", "Aborted by PBS Server", "Exit_status=-11"]


def test_prologues_and_epilogues_run_in_order_with_their_arguments(cluster):
    say = 'echo "${0##*/} $#"'
    folder = install(cluster, prologue='IFS="|"; echo "$*$SECRET"', prologue_user=say,
                     prologue_big=say, epilogue_user=say, epilogue='echo "$1 $8 $9 ${10}" >&2',
                     own=say)
    started(cluster)

    output, errors = run(cluster, "echo job; exit 3", "-A", "lab", "-T", "big", "-v", "SECRET=x",
                         "-l", f"prologue={folder}/own,epilogue={folder}/own")

    assert re.fullmatch(rf"1.head\|{ME}\|\w+\|STDIN\|epilogue=\S+\|batch\|lab\n"
                        "prologue.big 7\nprologue.user 7\nown 7\njob\nown 10\nepilogue.user 10\n",
                        output)
    assert errors == "1.head batch lab 3\n"


def test_a_prologue_aborts_with_1_and_requeues_with_more(cluster):
    install(cluster, prologue=f"""cd {cluster.work}
        [ $4 = abort ] && exit 1
        [ -e tried ] || {{ touch tried; exit 99; }}""")
    started(cluster)

    aborted = qsub(cluster, "-N", "abort", script="echo ran")
    assert cluster.finish(cluster.submit("true")) == "DONE"

    assert (cluster.work / "tried").exists()
    assert exit_status(cluster, aborted) == -2
    assert (cluster.work / "abort.e1").read_text() == (
        "=>> PBS: job not started: prologue exited with code 1\n")


def test_a_script_that_hangs_is_killed(cluster):
    install(cluster, epilogue="sleep 3600", config="$prologalarm 1\n")
    assert run(started(cluster), "true") == (
        "", "sluice: epilogue took longer than 1 seconds, and was killed\n")
    assert exit_status(cluster, 1) == 0


def test_a_jobs_own_prologue_must_be_its_own_to_write(site):
    path = install(site, own="echo ran") / "own"
    path.chmod(0o777)
    output, errors = run(site, "echo job", "-l", f"prologue={path}")
    assert (output, errors.splitlines()[0]) == (
        "", f"sluice: cannot run {path}: others than its owner may write to it")


def test_other_hosts_run_the_parallel_scripts(cluster):
    note = f'echo "${{0##*/}} $1" >> {cluster.work}/notes'
    install(cluster, prologue_parallel=note, epilogue_parallel=note)
    run(started(cluster), "true", *TWO_HOSTS)
    assert cluster.wait_file("notes", "epilogue") == (
        "prologue.parallel 1.head\nepilogue.parallel 1.head\n")


def test_a_job_cannot_change_the_node_file_that_the_sites_scripts_act_on(cluster):
    install(cluster, epilogue="stat -c %u:%a $PBS_NODEFILE")
    assert run(started(cluster), "cat $PBS_NODEFILE", "-l", "nodes=host1") == (
        f"host1\n{os.geteuid()}:644\n", "")


def test_each_script_has_its_user_and_a_job_its_tmpdir(cluster):
    if os.geteuid():
        skip_outside_ci("needs root")
    scratch = cluster.folder / "scratch"
    install(cluster, prologue="id -un", prologue_user="id -un", epilogue="id -un",
            config=f"\ufeff$tmpdir\t{scratch} # local\r\n")
    cluster.work.chmod(0o777)
    started(cluster)

    output = run(cluster, "mkdir -m 0 $TMPDIR/shut && echo $TMPDIR", "-d", ".",
                 **as_user("nobody"))[0]

    assert output == f"root\nnobody\n{scratch}/1.head\nroot\n"
    assert list(scratch.iterdir()) == []


def test_check_names_what_is_in_mom_priv(cluster):
    folder = install(cluster, prologue="", epilogue="", epilogue_precancel="", prologue_user="",
                     config="$usecp *:/home /home\n$prologalarm soon\n")
    (folder / "epilogue").chmod(0o775)
    (folder / "prologue.user").write_text("#!/bin/sh\r\n")

    result = cluster.run("sluice", "check", cluster.config, code=1)

    for line in ["config:1: warning: $usecp: ", "config:2: error: $prologalarm: it takes seconds",
                 "epilogue: it cannot be run: others than its owner may write to it",
                 "epilogue.precancel: no script of this name is run",
                 "prologue.user: it cannot be run: it has CRLF line ends"]:
        assert line in result.stdout + result.stderr


def test_an_lsf_queues_starter_holds_for_qsub(cluster):
    cluster.up({"lsb.queues": queue("normal", JOB_STARTER="env STARTED=yes")})
    assert run(cluster, "echo $STARTED $# $PBS_QUEUE", "-F", "a") == ("yes 1 normal\n", "")


def test_pbsdsh_chooses_cores(site):
    show = "sh -c 'echo $PBS_VNODENUM $PBS_NODENUM $HOSTNAME' | sort | tr '\\n' ,; echo"
    choices = ["", "-c 3", "-n 2", "-h host2", "-u", "-sou --"]
    assert run(site, "\n".join(f"pbsdsh {words} {show}" for words in choices), *TWO_HOSTS) == (
        "0 0 host1,1 0 host1,2 1 host2,3 1 host2,\n0 0 host1,1 0 host1,2 1 host2,\n"
        "2 1 host2,\n2 1 host2,\n0 0 host1,2 1 host2,\n0 0 host1,2 1 host2,\n", "")


def test_pbsdsh_reports_exits_and_mistakes(site):
    output, errors = run(site, """pbsdsh -v -c 2 sh -c 'exit $((PBS_VNODENUM * 7))'; echo $?
        pbsdsh -h host9 true; echo $?
        pbsdsh -n 4 true 2> /dev/null; echo $?
        echo in | pbs_tmrsh host2 'cat; echo $HOSTNAME'""", *TWO_HOSTS)

    assert output == "7\n1\n2\nin\nhost2\n"
    assert errors == ("pbsdsh: task 0 exit status 0\npbsdsh: task 1 exit status 7\n"
                      "pbsdsh: host9 is not one of the job's hosts\n")
    assert site.run("pbsdsh", "true", code=1).stderr == "pbsdsh: not executing under PBS\n"
    assert site.out("bsub", "-I", "-n", 2, "pbsdsh echo task").endswith("task\ntask\n")


def test_an_epilogue_hears_that_a_job_whose_prologue_failed_will_be_tried_again(cluster):
    install(cluster, prologue="exit 2", epilogue=f'echo "${{10}}" >> {cluster.work}/heard')
    qsub(started(cluster))
    assert cluster.wait_file("heard").splitlines()[0] == "-3"
