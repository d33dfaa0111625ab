"""The example's local provider, inside wrappers through which a test can make any script fail."""

import fcntl
import json
import shlex

from harness import PROJECT, params, program, queue, table, wait_for, wait_gone

EXAMPLE = PROJECT / "examples/cloud"
SCRIPTS = ["getAvailableTemplates", "getAvailableMachines", "requestMachines",
           "requestReturnMachines", "getRequestStatus", "getReturnRequests"]
MOMENT = 0.003  # Minutes.


def template(name="small", most=2, slots=1, priority=0, **more):
    attributes = {"ncpus": ["Numeric", str(slots)], "mem": ["Numeric", "1024"],
                  "cloudy": ["Boolean", "1"], **more}
    return {"templateId": name, "maxNumber": most, "priority": priority, "attributes": attributes}


class Cloud:
    def __init__(self, cluster):
        self.cluster = cluster
        self.folder = cluster.folder / "cloud"
        self.data = self.folder / "data"
        self.gate = self.folder / "gate"
        self.providers = cluster.config / "resource_connector/hostProviders.json"
        for part in "scripts", "faults", "conf", "bin":
            (self.folder / part).mkdir(parents=True)
        for script in SCRIPTS:
            self._wrap(script)
        self.providers.parent.mkdir()
        self.providers.write_text(json.dumps({"providers": [{
            "name": "local", "confPath": str(self.folder), "scriptPath": str(self.folder),
            "dataPath": str(self.data)}]}))

    def _wrap(self, script):
        passed_on = " ".join(f"{name}={shlex.quote(self.cluster.env[name])}"
                             for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "SLUICE_JOB_SHELL"))
        program(self.folder / f"scripts/{script}.sh", f"""
            export {passed_on}
            input=$2
            real() {{ {EXAMPLE}/resource_connector/local/scripts/{script}.sh -f "$input"; }}
            gate() {{ until [ -e {self.gate} ]; do sleep 0.02; done; }}
            fault=$(cat {self.folder}/faults/{script} 2>/dev/null || echo real)
            echo {script} "$(tr -d ' \\n' < "$input")" >> {self.folder}/calls
            eval "$fault"
        """)

    def fault(self, script, text):
        """Shell in place of a script. `real` runs that, and `gate` waits for `open_gate`."""
        draft = self.folder / "draft"
        draft.write_text(text)
        draft.replace(self.folder / "faults" / script)

    def mend(self, script):
        self.fault(script, "real")

    def open_gate(self):
        self.gate.touch()

    def reply(self, script, document):
        self.fault(script, f"echo {shlex.quote(json.dumps(document))}")

    def boot_with(self, text):
        """Shell in place of a new machine's `sluice join`. `join` runs that."""
        program(self.folder / "bin/sluice",
                f'join() {{ {self.cluster.programs}/sluice "$@"; }}\n{text}')
        self.fault("requestMachines", f"export PATH={self.folder}/bin:$PATH; real")

    def configure(self, *templates, queues=None, settings=None, **conf):
        (self.folder / "conf/templates.json").write_text(
            json.dumps({"templates": list(templates) or [template()]}))
        conf = {"LSB_RC_UPDATE_INTERVAL": 0.1, "LSB_RC_QUERY_INTERVAL": 0.3,
                "LSB_RC_EXTERNAL_HOST_IDLE_TIME": MOMENT, **conf}
        self.cluster.configure({
            "lsf.conf": "".join(f"{key}={value}\n" for key, value in conf.items()),
            "lsf.shared": table("Resource", "RESOURCENAME TYPE", "cloudy Boolean", "zone String"),
            "lsb.params": params(**settings or {}),
            "lsb.queues": queues or queue("normal", RC_HOSTS="cloudy")})

    def up(self, *templates, **options):
        """The cluster's own host has no slots."""
        self.configure(*templates, **options)
        return self.cluster.listen(slots=0)

    def calls(self, script):
        """The input of each call so far."""
        path = self.folder / "calls"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [json.loads(line.partition(" ")[2]) for line in lines if line.split()[0] == script]

    def asked(self):
        return [(call["template"]["templateId"], call["template"]["machineCount"])
                for call in self.calls("requestMachines")]

    def machines(self):
        """What the provider has, and would charge for."""
        return sorted(path.name for path in self.data.glob("machines/*"))

    def machine(self, name):
        return self.cluster.in_home(self.data / "machines" / name)

    def states(self):
        """Of the machines that the cluster knows."""
        rows = self.cluster.out("bhosts", "-rconly").splitlines()[1:]
        return dict(row.split()[:2] for row in rows)

    def wait_state(self, state):
        """Returns the name of a machine that is in it."""
        return wait_for(lambda: [name for name, its in self.states().items() if its == state],
                        lambda: f"a machine that is {state}: {self.status()}")[0]

    def status(self):
        return self.cluster.out("badmin", "rc", "status")

    def wait_status(self, text):
        wait_for(lambda: text in self.status(), lambda: f"{text!r} in {self.status()}")

    def wait_polls(self, count):
        """Long enough for many reckonings to have had the chance to do something wrong."""
        wanted = len(self.calls("getReturnRequests")) + count
        wait_for(lambda: len(self.calls("getReturnRequests")) >= wanted, "the provider's polls")

    def log(self):
        return "\n".join(line for entry in self.cluster.audit("borrow", "return")
                         for line in entry["changes"])

    def expect_no_leak(self, *pids):
        wait_for(lambda: not self.machines() and not self.states(),
                 lambda: f"the return of {self.machines()}: {self.status()}")
        assert list(self.cluster.hosts()) == ["host1"]
        wait_gone(*pids)

    def close(self):
        self.open_gate()
        self.cluster.shut_down()
        for path in self.cluster.home.glob("state/cloud/*/lock"):
            with path.open() as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
        for name in self.machines():
            self.machine(name).shut_down()
