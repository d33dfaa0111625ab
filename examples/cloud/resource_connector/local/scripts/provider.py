#!/usr/bin/env python3
"""A provider whose machines are node daemons on this host, each with a home of its own.

Each of the scripts beside it is a link to this file, and is called with `-f input.json`.
PRO_DATA_DIR holds a folder for each machine and a file for each request.
"""

import fcntl
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any, Callable, Dict, List

Document = Dict[str, Any]

DATA = Path(os.environ["PRO_DATA_DIR"])
MACHINES = DATA / "machines"
REQUESTS = DATA / "requests"


class Failure(Exception):
    pass


def sluice(machine: Path, *words: str) -> None:
    """Runs a command in the machine's home, so it reaches no process but that machine's."""
    done = subprocess.run(["sluice", *words], env={**os.environ, "SLUICE_HOME": str(machine)},
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise Failure(done.stdout.strip())


def machines() -> Dict[str, Path]:
    return {path.name: path for path in sorted(MACHINES.iterdir())}


def report(name: str, act: Callable[[], None]) -> Document:
    try:
        act()
    except Failure as failure:
        return {"machineId": name, "name": name, "result": "fail", "message": str(failure)}
    return {"machineId": name, "name": name, "result": "succeed"}


def record_request(reports: List[Document]) -> Document:
    failed = any(each["result"] == "fail" for each in reports)
    request = {"requestId": f"req-{os.urandom(6).hex()}", "machines": reports,
               "status": "complete_with_error" if failed else "complete"}
    (REQUESTS / request_file(request)).write_text(json.dumps(request))
    return {"requestId": request["requestId"]}


def request_file(request: Document) -> str:
    return f"{Path(request['requestId']).name}.json"


def get_available_templates(_: Document) -> Document:
    path = Path(os.environ["PRO_CONF_DIR"], "conf/templates.json")
    return dict(json.loads(path.read_text(encoding="utf-8-sig")))


def start(template: Document) -> Document:
    name = f"{os.environ['PROVIDER_NAME']}-{os.urandom(3).hex()}"
    machine = MACHINES / name
    machine.mkdir()
    token = machine / "token"  # Other users could read it on a command line.
    token.touch(mode=0o600)
    token.write_text(os.environ["SLUICE_JOIN_TOKEN"])
    has = {key: value for key, (_, value) in template["attributes"].items()}
    return report(name, lambda: sluice(
        machine, "join", os.environ["SLUICE_JOIN_ADDRESS"], f"@{token}", "--name", name,
        "--slots", str(has.get("ncpus", 1)), "--mem", f"{has.get('mem', 1024)}M",
        "--gpus", str(has.get("ngpus", 0))))


def request_machines(order: Document) -> Document:
    wanted = order["template"]
    for template in get_available_templates({})["templates"]:
        if template["templateId"] == wanted["templateId"]:
            return record_request([start(template) for _ in range(wanted["machineCount"])])
    raise Failure(f"there is no template {wanted['templateId']}")


def stop(name: str) -> Document:
    def act() -> None:
        machine = machines().get(name)
        if machine:
            sluice(machine, "down", "--kill")
            shutil.rmtree(machine)

    return report(name, act)


def request_return_machines(order: Document) -> Document:
    return record_request([stop(each["machineId"]) for each in order["machines"]])


def get_request_status(order: Document) -> Document:
    def status(request: Document) -> Any:
        path = REQUESTS / request_file(request)
        if path.exists():
            return json.loads(path.read_text())
        return {**request, "status": "complete_with_error", "message": "no such request"}

    return {"requests": [status(each) for each in order["requests"]]}


def has_died(machine: Path) -> bool:
    """A daemon locks its pid file and then writes it. Until then it is only starting."""
    try:
        with open(machine / "run" / f"node-{machine.name}.pid") as pid_file:
            if not pid_file.read():
                return False
            fcntl.lockf(pid_file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


def get_return_requests(order: Document) -> Document:
    present = machines()
    return {"status": "complete", "requests": [
        {"machine": each["name"], "machineId": each["machineId"]} for each in order["machines"]
        if each["machineId"] not in present or has_died(present[each["machineId"]])]}


def get_available_machines(_: Document) -> Document:
    return {"machines": [{"machineId": name, "name": name} for name in machines()]}


SCRIPTS = {
    "getAvailableTemplates.sh": get_available_templates,
    "getAvailableMachines.sh": get_available_machines,
    "requestMachines.sh": request_machines,
    "requestReturnMachines.sh": request_return_machines,
    "getRequestStatus.sh": get_request_status,
    "getReturnRequests.sh": get_return_requests,
}


def main() -> int:
    try:
        script = SCRIPTS.get(Path(sys.argv[0]).name)
        if not script or len(sys.argv) != 3 or sys.argv[1] != "-f":
            raise Failure("usage: SCRIPT.sh -f input.json")
        MACHINES.mkdir(parents=True, exist_ok=True)
        REQUESTS.mkdir(exist_ok=True)
        print(json.dumps(script(json.loads(Path(sys.argv[2]).read_text()))))
    except (Failure, OSError, KeyError, ValueError) as failure:
        print(json.dumps({"message": f"{type(failure).__name__}: {failure}"}))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
