"""Keys that only real daemons and commands can show at work. See scripts/check_keys.py."""

import itertools
import time

import pytest

from confining import holding
from harness import PATIENCE_S, as_user, params, queue, table, wait_for
from sensing import readings, site_program

enforces = pytest.mark.enforces


def case(key, *values):
    return pytest.param(*values, marks=enforces(key), id=key)


@pytest.mark.parametrize("text, command, shown", [
    case("lsb.queues:DESCRIPTION", queue("normal", DESCRIPTION="for tape-out"), "bqueues -l",
         "for tape-out"),
    case("lsb.applications:DESCRIPTION", table("Application", "NAME = a", "DESCRIPTION = for RTL"),
         "bapp -l", "for RTL"),
    case("lsf.shared:DESCRIPTION", table("Resource", "RESOURCENAME DESCRIPTION", "fpga (a board)"),
         "lsinfo fpga", "a board"),
    case("lsf.shared:ClusterName", table("Cluster", "ClusterName", "lab"), "lsid", "name is lab\n"),
    case("lsb.queues:NICE", queue("normal", NICE=20), "bsub -I nice", "19\n"),
    case("lsf.conf:SLUICE_LSID_BANNER", "SLUICE_LSID_BANNER='Our farm'", "lsid", "Our farm\n"),
    case("lsf.conf:LSB_SUBK_SHOW_EXEC_HOST", "LSB_SUBK_SHOW_EXEC_HOST=Y", "bsub -K true",
         "Starting on host1"),
    case("lsf.conf:LSB_BJOBS_FORMAT", "LSB_BJOBS_FORMAT='stat queue'", "bsub -H true; bjobs",
         "STAT QUEUE\nPSUSP normal\n"),
    case("lsf.conf:LSB_BJOBS_CONSISTENT_EXIT_CODE", "LSB_BJOBS_CONSISTENT_EXIT_CODE=Y",
         "bjobs; echo code $?", "code 255"),
    case("lsf.conf:LSB_SHORT_HOSTLIST", "LSB_SHORT_HOSTLIST=1", "bsub -K -n 2 true; bjobs -w 1",
         " 2*host1 "),
    case("lsf.conf:LSB_MAX_PACK_JOBS", "LSB_MAX_PACK_JOBS=0", "echo true > p; bsub -pack p",
         "disabled"),
    case("lsf.conf:LSB_PACK_SKIP_ERROR", "LSB_PACK_SKIP_ERROR=Y",
         r"printf -- '-n x true\n-H true\n' > p; bsub -pack p", "Job <1> is submitted"),
    case("lsf.conf:LSB_BSUB_PARSE_SCRIPT", "LSB_BSUB_PARSE_SCRIPT=N",
         r"printf '#BSUB -J inside\ntrue\n' > s; bsub -H ./s; bjobs -o job_name", "\n./s\n"),
    case("lsf.conf:LSB_STDOUT_DIRECT", "LSB_STDOUT_DIRECT=Y",
         "bsub -K -o out 'echo live; cp out seen'; echo seen $(cat seen)", "seen live"),
    case("lsf.conf:LSB_NTRIES", "LSB_NTRIES=1",
         'kill -9 $(cat "$SLUICE_HOME/run/controller.pid"); exec bjobs', "does not answer"),
    case("lsb.params:JOB_DEP_LAST_SUB", params(JOB_DEP_LAST_SUB=1),
         "bsub -K -J step false; bsub -K -J step true; bwait -w 'done(step)'; echo code $?",
         "code 0"),
])
def test_a_setting_shows_in_what_commands_say(cluster, request, text, command, shown):
    file = request.node.get_closest_marker("enforces").args[0].partition(":")[0]

    result = cluster.up({file: text}).run("sh", "-c", command, code=None)

    assert shown in result.stdout + result.stderr


@enforces("lsf.conf:LSF_CONFDIR", "lsf.conf:LSB_CONFDIR")
def test_lsf_conf_leads_to_the_other_files_through_variables(cluster):
    for name, text in {"base/lsf.cluster.lab": "", "batch/lab/configdir/lsb.queues": queue("far"),
                       "batch/another/configdir/lsb.queues": ""}.items():
        (cluster.folder / name).parent.mkdir(parents=True)
        (cluster.folder / name).write_text(text)

    cluster.up({"lsf.conf": 'export LSF_TOP="$LSF_ENVDIR/.."\nLSF_CONFDIR=${LSF_TOP}/base\n'
                'LSB_CONFDIR="$LSF_TOP"/${NOT_SET:-batch}\n'})

    assert "My cluster name is lab" in cluster.out("lsid")
    assert cluster.field(cluster.submit("-q", "far", "true"), "queue") == "far"


@enforces("lsb.queues:PREEMPT_GRACE")
def test_a_victim_has_its_grace_to_put_things_away(cluster):
    cluster.up({"lsb.queues": queue("normal", PREEMPT_GRACE=3600)
                + queue("urgent", PRIORITY=9, PREEMPTION="PREEMPTIVE")}, slots=1)
    # That is longer than the default grace.
    victim = cluster.submit("trap 'sleep 3; echo > saved' TSTP; sleep 3600 & echo > began;"
                            "while :; do wait; sleep 1; done")
    cluster.wait_file("began")

    cluster.hold_slots("-q", "urgent")

    cluster.wait_file("saved")
    assert cluster.states(victim) == ["SSUSP"]


@enforces("lsb.params:JOB_TERMINATE_INTERVAL")
def test_a_deaf_job_is_killed_before_it_can_end_by_itself(cluster):
    cluster.up({"lsb.params": params(JOB_TERMINATE_INTERVAL=0)})
    job = cluster.submit("trap '' INT TERM; echo > began; sleep 15; echo > survived")
    cluster.wait_file("began")

    cluster.run("bkill", job)

    assert cluster.finish(job) == "EXIT"
    assert not (cluster.work / "survived").exists()


@pytest.mark.parametrize("conf, state", [
    case("lsf.conf:LSB_JOB_MEMLIMIT", "LSB_JOB_MEMLIMIT=N", "RUN"),
    case("lsf.conf:LSB_MEMLIMIT_ENFORCE", "LSB_JOB_MEMLIMIT=N\nLSB_MEMLIMIT_ENFORCE=y", "EXIT"),
])
def test_whether_a_job_over_its_memory_limit_is_killed(cluster, conf, state):
    job = cluster.up({"lsf.conf": conf}).submit("-M", 20, holding(60))

    def judged():
        megabytes = float((cluster.field(job, "max_mem") or "0").split()[0])
        return cluster.states(job) == ["EXIT"] or (state == "RUN" and megabytes >= 60)

    wait_for(judged, "the job to be measured")
    assert cluster.states(job) == [state]


@enforces("lsb.params:CLEAN_PERIOD")
def test_a_finished_job_leaves_bjobs(cluster):
    cluster.up({"lsb.params": params(CLEAN_PERIOD=1)}).submit("-K", "true")

    wait_for(lambda: "No job found" in cluster.run("bjobs", "-a", code=None).stderr, "it to go")


@enforces("lsb.params:ENABLE_USER_RESUME", "lsf.cluster:ADMINISTRATORS")
def test_an_owner_resumes_what_an_administrator_stopped(site):
    site.up({"lsb.params": params(ENABLE_USER_RESUME="Y"),
             "lsf.cluster.test": table("ClusterAdmins", "ADMINISTRATORS = bin")})
    job = site.hold_slots(**as_user("daemon"))
    site.wait_states({job: "RUN"})

    site.run("bstop", job, **as_user("bin"))
    site.wait_states({job: "USUSP"})
    site.run("bresume", job, **as_user("daemon"))

    site.wait_states({job: "RUN"})


@enforces("lsb.params:LOST_HOST_GRACE", "lsb.params:LOST_HOSTS_LIMIT")
def test_after_the_grace_two_lost_hosts_are_enough_to_ask_an_administrator(cluster):
    cluster.up({"lsb.params": params(LOST_HOST_GRACE=2, LOST_HOSTS_LIMIT=2)}, hosts=3)
    jobs = [cluster.hold_slots("-r", "-m", host) for host in ["host2", "host3"]]
    cluster.wait_states(dict.fromkeys(jobs, "RUN"))

    cluster.crash("node-host2")
    cluster.crash("node-host3")

    cluster.wait_reason(jobs[0], "out-of-touch", "sluice abandon")


@enforces("lsb.params:MAX_FAILED_STARTS")
def test_one_failed_start_can_close_a_host(cluster):
    cluster.up({"lsb.params": params(MAX_FAILED_STARTS=1)})
    (cluster.home / "spool/host1/1.sh").mkdir()

    cluster.submit("true")

    cluster.wait_hosts(host1="closed")


@enforces("lsf.conf:LSF_SERVERDIR")
def test_an_elim_in_the_sites_folder_opens_the_way(cluster):
    elim = site_program(cluster, "elim", "echo 1 lic 1; exec sleep 3600")
    cluster.up({"lsf.conf": f"LSF_SERVERDIR={elim.parent}",
                "lsf.shared": table("Resource", "RESOURCENAME TYPE INTERVAL", "lic Numeric 5")})

    assert cluster.finish(cluster.submit("-R", "rusage[lic=1]", "true")) == "DONE"


@enforces("lsf.conf:SLUICE_HEALTH_CHECK", "lsf.conf:SLUICE_HEALTH_INTERVAL")
def test_the_health_check_runs_again_and_again(cluster):
    check = site_program(cluster, "check", "echo >> runs; [ $(wc -l < runs) -lt 3 ]")

    cluster.up({"lsf.conf": f"SLUICE_HEALTH_CHECK={check}\nSLUICE_HEALTH_INTERVAL=1"})

    wait_for(lambda: "NOT FIT FOR JOBS" in cluster.out("bhosts", "-l"), "the third check to fail")


@enforces("lsf.conf:SLUICE_LOAD_INTERVAL")
def test_a_host_reports_more_often_than_it_would_in_a_minute(cluster):
    with readings(cluster.up({"lsf.conf": "SLUICE_LOAD_INTERVAL=1"})) as heard:
        count = itertools.count(1)
        wait_for(lambda: next(heard) and next(count) > 6, "seven reports")


@pytest.mark.slow
def test_the_controller_changes_its_lines_as_the_minute_turns(cluster):
    begin, end = (time.strftime("%H:%M", time.gmtime(time.time() + ahead)) for ahead in [70, 3600])
    cluster.up({"lsb.queues": table("Queue", "QUEUE_NAME = normal", f"#if time({begin}-{end})",
                                    "QJOB_LIMIT = 2", "#else", "QJOB_LIMIT = 1", "#endif")},
               env={"TZ": "UTC"})
    jobs = [cluster.hold_slots() for _ in range(3)]
    assert cluster.states(*jobs) == ["RUN", "PEND", "PEND"]

    wait_for(lambda: cluster.states(*jobs) == ["RUN", "RUN", "PEND"], "the turn", 70 + PATIENCE_S)
