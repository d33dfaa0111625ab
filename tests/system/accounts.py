"""Accounting files, read and written as a site's own tools would."""

import csv
import io
from pathlib import Path

from harness import Cluster, wait_for

HEAD = ("type version end id uid options tasks submit begin deadline start user queue resreq "
        "dependency pre from cwd in out err file").split()
BODY = ("status factor name command utime stime maxrss " + "_ " * 16 + "mail project wait most "
        "shell _ index memory swap _ _ reservation sla exceptions _ reason _ _ share licence app "
        "post estimate group _ _ _ _ _ description _ _ limit _ _ effective _ _ _ _ _ _ _ _ outdir "
        "ran subcwd _ _ _ _ _ _ _").split()

Record = dict[str, str]


def parse(fields: list[str]) -> Record:
    """Goes by position alone, and leaves no field over."""
    rest = iter(fields)

    def hosts() -> str:
        return " ".join([next(rest) for _ in range(int(next(rest)))])

    record = dict(zip(HEAD, rest))
    record.update(asked=hosts(), hosts=hosts())
    record.update(zip(BODY, rest))
    assert hosts() == record["hosts"]
    assert list(rest)[:-1] == ["-1", "0", "0", "0", "0", "1", "sluiceSerial"]
    return record


def read(*paths: Path) -> list[Record]:
    text = "".join(path.read_text() for path in paths if path.exists()).rpartition("\n")[0]
    return [parse(fields) for fields in csv.reader(io.StringIO(text), delimiter=" ", strict=True)]


def log_of(cluster: Cluster) -> Path:
    return cluster.home / "lsf/work/sluice/logdir/lsb.acct"


def wait_records(path: Path, count: int) -> list[Record]:
    wait_for(lambda: len(read(path)) >= count, f"{count} records in {path}")
    return read(path)


def lsf_line(job: int, end: int, *, user: str = "root", index: int = 0, ran: int = 100,
             submit: int = 1600000000, cpu: float = 1, status: int = 64, wait: int = 0,
             reason: int = 0, name: str = "old", queue: str = "normal") -> str:
    """As LSF writes it."""
    return (f'"JOB_FINISH" "10.1" {end} {job} 0 33554435 2 {submit} 0 0 {end - ran} "{user}" '
            f'"{queue}" "rusage[mem=10]" "" "" "login" "run" "" "out.%J" "" "{submit}.{job}" 0 2 '
            f'"n1" "n1" {status} 60.0 "{name}" "echo ""hi""" {cpu} 0.0 {"-1 " * 17}"" "chips" '
            f'{wait} 2 "" "" {index} 2048 0 "" "" "" "" 0 "" {reason} "" -1 "/{user}" "" "" "" -1 '
            f'"" "" 16 "" 0 "" "" 0 0 3600 0 1024 "" "" -1 "" -1 0 "" 0 0 "" {ran} "run" 0\n')


def end_line(job, user="alice", status=0, end=1600001000, queued=1600000000, more=""):
    """As Torque writes it."""
    return (f"09/13/2020 12:43:20;E;{job};user={user} group=staff jobname=sim-3 queue=batch "
            f"ctime={queued} qtime={queued} etime={queued} start={end - 100} owner={user}@login1 "
            "exec_host=n1/0+n1/1+n2/0-3 Resource_List.nodes=2:ppn=3 session=7 "
            f"end={end} Exit_status={status} resources_used.cput=00:09:00 {more}\n")
