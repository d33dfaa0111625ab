#!/usr/bin/python3
"""Proves that every enforced key changes behaviour, and that no queue parameter is left out.

A key is proved by a test that passes with it, and fails once the fixtures take it out. The engine's
unit tests are tried first, and say themselves which keys they set. Then come the system tests that
are marked `enforces`. A failure does not count if the files no longer load, if the program crashed,
or if it happened outside the body of the test.
"""

import argparse
import fnmatch
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Optional
from xml.etree import ElementTree

from keys import PROJECT, Key, known_keys

# LSF's queue parameters, but for vendors' hardware. LOAD_INDEX stands for any load index.
CORE = """
    ADMINISTRATORS BACKFILL CORELIMIT CPULIMIT CPU_TIME_FACTOR DATALIMIT DEFAULT_HOST_SPEC
    DESCRIPTION DISPATCH_WINDOW ENABLE_HIST_RUN_TIME EXCLUSIVE FAIRSHARE FILELIMIT HIST_HOURS
    HJOB_LIMIT HOSTS INTERACTIVE JOB_ACCEPT_INTERVAL JOB_CONTROLS JOB_STARTER LOAD_INDEX
    MAX_JOB_REQUEUE MEMLIMIT NICE PJOB_LIMIT POST_EXEC PREEMPTION PRE_EXEC PRIORITY PROCESSLIMIT
    QJOB_LIMIT QUEUE_NAME REQUEUE_EXIT_VALUES RERUNNABLE RESOURCE_RESERVE RESUME_COND RES_REQ
    RUNLIMIT RUN_JOB_FACTOR RUN_TIME_FACTOR RUN_WINDOW SLOT_RESERVE STACKLIMIT STOP_COND
    SUCCESS_EXIT_VALUES SWAPLIMIT TASKLIMIT TERMINATE_WHEN THREADLIMIT UJOB_LIMIT USERS
""".split()
ADVANCED = """
    APS_PRIORITY CHKPNT CHUNK_JOB_SIZE COMMITTED_RUN_TIME_FACTOR CPU_FREQUENCY DATA_TRANSFER
    DISPATCH_BY_QUEUE DISPATCH_ORDER ELIGIBLE_PEND_TIME_LIMIT ENABLE_GPU_HIST_RUN_TIME
    ESTIMATED_RUNTIME EXTENDABLE_RUNLIMIT FAIRSHARE_ADJUSTMENT_FACTOR FAIRSHARE_QUEUES GPU_REQ
    GPU_RUN_TIME_FACTOR HOSTLIMIT_PER_JOB HOST_POST_EXEC HOST_PRE_EXEC IGNORE_DEADLINE
    INTERRUPTIBLE_BACKFILL JOB_ACTION_WARNING_TIME JOB_IDLE JOB_OVERRUN JOB_SIZE_LIST JOB_UNDERRUN
    JOB_WARNING_ACTION LOCAL_MAX_PREEXEC_RETRY LOCAL_MAX_PREEXEC_RETRY_ACTION MAX_JOB_PREEMPT
    MAX_SLOTS_IN_POOL MAX_TOTAL_TIME_PREEMPT MIG NEW_JOB_SCHED_DELAY NO_PREEMPT_INTERVAL
    PEND_TIME_LIMIT PLAN PREEMPT_DELAY QUEUE_GROUP RELAX_JOB_DISPATCH_ORDER RESRSV_LIMIT
    RUN_TIME_DECAY SLA_GUARANTEES_IGNORE SLOT_POOL SLOT_SHARE USE_PAM_CREDS USE_PRIORITY_IN_POOL
""".split()
ELSEWHERE = """
    CONTAINER DOCKER_IMAGE_AFFINITY EXEC_DRIVER FWD_JOB_FACTOR FWD_USERS IMPT_JOBBKLG IMPT_JOBLIMIT
    IMPT_TASKBKLG IMPT_TASKLIMIT MAX_PREEXEC_RETRY MAX_RSCHED_TIME MC_FORWARD_DELAY RCVJOBS_FROM
    RC_ACCOUNT RC_DEMAND_POLICY RC_HOSTS REMOTE_MAX_PREEXEC_RETRY SNDJOBS_TO
""".split()
QUEUE_KEYS = CORE + ADVANCED + ELSEWHERE
LOAD_INDEX = Key("lsb.queues", "Queue", "r1m", "enforced", "")

MAY_HAVE_NO_EFFECT = {
    "CHUNK_JOB_SIZE", "DISPATCH_BY_QUEUE", "RELAX_JOB_DISPATCH_ORDER",  # For slow dispatch.
    "DATA_TRANSFER",  # For LSF Data Manager.
}

# A section is void without these, so each gets another value instead. %s is the one that it had.
RENAMED = "%s_other"
REQUIRED = {
    **dict.fromkeys([
        "Queue:QUEUE_NAME", "Application:NAME", "ServiceClass:NAME", "Reservation:NAME",
        "GuaranteedResourcePool:NAME", "Credential:NAME", "User:USER_NAME", "Host:HOST_NAME",
        "Host:HOSTNAME", "UserGroup:GROUP_NAME", "HostGroup:GROUP_NAME", "Cluster:ClusterName",
        "HostModel:MODELNAME", "Resource:RESOURCENAME", "ResourceMap:RESOURCENAME",
        "ComputeUnit:NAME"], RENAMED),
    "UserMap:LOCAL": "nobody",
    "UserMap:REMOTE": "nobody@nowhere",
    "UserMap:DIRECTION": "export",
    "Queue:SLOT_POOL": "one_pool",
    "Queue:SLOT_SHARE": "50",
    "GuaranteedResourcePool:TYPE": "slots",
    "GuaranteedResourcePool:DISTRIBUTION": "[nobody, 1]",
    "Credential:TYPE": "SLA",
    "ResourceMap:LOCATION": "(1@[nowhere])",
}

# These play random clusters for a long time, and pass under any policy.
RANDOM_SUITES = {"engine-invariants", "engine-crowd"}
DOES_NOT_LOAD = "The files do not load."
TAKEN_OUT = "The key was taken out."
SYSTEM_TESTS_AT_ONCE = 12  # They mostly wait.
WORKERS = itertools.cycle(range(200))  # The harness gives each a loopback address of its own.


def omissions(keys: list[Key]) -> list[str]:
    statuses = {key.name: key.status for key in keys if key.file == "lsb.queues"}
    return [f"lsb.queues:{name} is {statuses.get(name, 'unknown')}" for name in QUEUE_KEYS
            if name != "LOAD_INDEX" and statuses.get(name) != "enforced"
            and not (statuses.get(name) == "no-effect" and name in MAY_HAVE_NO_EFFECT)]


def mutation(key: Key) -> dict[str, str]:
    other = REQUIRED.get(f"{key.section}:{key.name}")
    return {"MUTATE_KEY": str(key), **({"MUTATE_TO": other} if other else {})}


def run(words: list[str], variables: dict[str, str]) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(words, env={**os.environ, **variables}, cwd=PROJECT, text=True,
                          errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


@dataclass
class UnitTest:
    suite: Path
    name: str
    keys: list[tuple[str, str]]

    def sets(self, key: Key) -> bool:
        return any(file.startswith(key.file) and name.upper() == key.name.upper()
                   for file, name in self.keys)

    def fails_without(self, key: Key) -> bool:
        said = run([str(self.suite)], {"ONLY": self.name, **mutation(key)}).stdout
        return (f"[  FAILED  ] {self.name}\n" in said and DOES_NOT_LOAD not in said
                and "failed with exception" not in said)


def passing_unit_tests(suite: Path) -> list[UnitTest]:
    said = run([str(suite)], {"LIST_KEYS": "1"}).stdout
    return [UnitTest(suite, name, re.findall(r"^Sets (\S+) (\S+)$", body, re.M))
            for name, body in re.findall(r"\[ RUN +\] ([^\n]+)\n(.*?)\[ +OK \] \1\n", said, re.S)]


def prove_in_engine(build: Path, keys: list[Key]) -> dict[Key, str]:
    def prove(key: Key) -> Optional[str]:
        return next((f"{test.suite.name}: {test.name}" for test in tests
                     if test.sets(key) and test.fails_without(key)), None)

    names = [f"engine-{path.stem.removeprefix('test_')}"
             for path in sorted(PROJECT.glob("tests/unit/engine/test_*.c"))]
    suites = [build / "tests" / name for name in names if name not in RANDOM_SUITES]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        tests = [test for found in pool.map(passing_unit_tests, suites) for test in found]
        return {key: proof for key, proof in zip(keys, pool.map(prove, keys)) if proof}


@dataclass
class SystemTest:
    build: Path
    name: str
    slow: bool
    marks: list[str]

    def claims(self, key: Key) -> bool:
        """A mark may leave out the section."""
        return str(key) in self.marks or f"{key.file}:{key.name}" in self.marks

    def play(self, variables: dict[str, str]) -> tuple[list[str], float, str]:
        """What went wrong, the seconds that it took, and all that it printed."""
        with tempfile.NamedTemporaryFile(suffix=".xml") as report:
            said = pytest(self.build, ["-s", f"--junitxml={report.name}", self.name], variables)
            case = ElementTree.parse(report.name).find(".//testcase")
        if case is None:
            return ["error"], 0, said.stdout
        return [each.tag for each in case], float(case.attrib["time"]), said.stdout

    def seconds_to_pass(self) -> Optional[float]:
        troubles, seconds, said = self.play({})
        if troubles:
            print(f"{self.name} does not pass with its keys:\n{said[-3000:]}", flush=True)
        return None if troubles else seconds

    def fails_without(self, key: Key, seconds_to_pass: float) -> bool:
        """Each single wait may outlast the whole passing run, with room for a busy machine."""
        patience = {"LONGEST_WAIT_S": str(seconds_to_pass + max(5, seconds_to_pass / 4))}
        troubles, _, said = self.play({**mutation(key), **patience})
        return "failure" in troubles and TAKEN_OUT in said and DOES_NOT_LOAD not in said


def pytest(build: Path, words: list[str],
           variables: dict[str, str]) -> "subprocess.CompletedProcess[str]":
    return run([sys.executable, "-m", "pytest", "-q", "--tb=line", *words],
               {"SLUICE_BUILD": str(build), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
                "PYTEST_XDIST_WORKER": f"gw{next(WORKERS)}", **variables})


def marked_tests(build: Path) -> list[SystemTest]:
    listed = pytest(build, ["--collect-only", "-m", "enforces", "tests/system"], {"LIST_KEYS": "1"})
    if listed.returncode:
        raise SystemExit(listed.stdout)
    return [SystemTest(build, *json.loads(line))
            for line in re.findall(r"^Enforces (.*)", listed.stdout, re.M)]


def prove_in_system(build: Path, keys: list[Key]) -> dict[Key, str]:
    def prove(key: Key) -> Optional[str]:
        for test in claimants[key]:
            seconds = baselines[test.name].result()
            if seconds is not None and test.fails_without(key, seconds):
                return test.name
        return None

    tests = sorted(marked_tests(build), key=lambda test: test.slow)
    claimants = {key: [test for test in tests if test.claims(key)] for key in keys}
    # Slow tests only wait, so they all run at once, beside the rest.
    slow = [key for key in keys if any(test.slow for test in claimants[key][:1])]
    with ThreadPoolExecutor(SYSTEM_TESTS_AT_ONCE) as busy, ThreadPoolExecutor(len(tests)) as idle, \
            ThreadPoolExecutor(len(slow) + 1) as waiting:
        baselines = {test.name: (idle if test.slow else busy).submit(test.seconds_to_pass)
                     for test in tests if any(map(test.claims, keys))}
        proofs = {key: (waiting if key in slow else busy).submit(prove, key) for key in keys}
        return {key: name for key, proof in proofs.items() if (name := proof.result())}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="PATTERN",
                        help="only keys such as 'lsb.queues:*' or '*:NICE'")
    parser.add_argument("--verbose", action="store_true", help="name the test that proves each key")
    options = parser.parse_args()
    build = options.build.resolve()
    known = known_keys(build)
    keys = [key for key in [LOAD_INDEX, *known] if key.status == "enforced"
            and any(fnmatch.fnmatch(str(key), pattern) for pattern in options.patterns)]
    if not keys:
        parser.error("no enforced key matches")

    proofs = prove_in_engine(build, keys)
    if rest := [key for key in keys if key not in proofs]:
        proofs |= prove_in_system(build, rest)

    problems = omissions(known) + [f"{key} is enforced, but no test fails without it"
                                   for key in keys if key not in proofs]
    shown = [f"{key}  {proofs[key]}" for key in keys if key in proofs and options.verbose]
    print(*shown, *problems, f"{len(proofs)} of {len(keys)} enforced keys are proved.", sep="\n")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
