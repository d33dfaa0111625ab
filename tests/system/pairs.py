"""Two clusters that are paired, with a relay between them that a test can hold up or cut."""

import contextlib
import os
import select
import shlex
import socket
import threading

from harness import Cluster, free_address, queue, table, wait_for

# Root's jobs need another account. Any other tester owns both clusters, and stays who they are.
ROOT_AS_NOBODY = table("UserMap", "LOCAL REMOTE DIRECTION", "nobody root@home import")


def named(name):
    return {"lsf.shared": table("Cluster", "ClusterName", name)}


def split_address(address):
    host, _, port = address.rpartition(":")
    return host, int(port)


class Relay:
    """Passes bytes on, until a direction is held: then they are lost, as on a dead line."""

    def __init__(self, target):
        self.target = split_address(target)
        self.address = free_address()
        self.listener = socket.create_server(split_address(self.address))
        self.held = set()
        self.routes = {}
        self.lock = threading.Lock()
        self.closing = False
        self.thread = threading.Thread(target=self._serve)
        self.thread.start()

    def _accept(self):
        near, _ = self.listener.accept()
        try:
            far = socket.create_connection(self.target)
        except OSError:
            near.close()
            return
        # Bytes that were held back would be lost when the other end closes.
        for end in near, far:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.routes.update({near: (far, "out"), far: (near, "back")})

    def _drop(self, end):
        other, _ = self.routes.pop(end)
        del self.routes[other]
        end.close()
        other.close()

    def _carry(self, end):
        other, direction = self.routes[end]
        with contextlib.suppress(OSError):
            if data := end.recv(65536):
                if direction not in self.held:
                    other.sendall(data)
                return
        self._drop(end)

    def _serve(self):
        while not self.closing:
            with self.lock:
                ends = [self.listener, *self.routes]
            with contextlib.suppress(OSError, ValueError):  # A cut has closed one of them.
                ready = select.select(ends, [], [], 0.02)[0]
                with self.lock:
                    for end in ready:
                        if end is self.listener:
                            self._accept()
                        elif end in self.routes:
                            self._carry(end)

    def hold(self, direction):
        """`direction` is "out", from the cluster that calls, or "back"."""
        with self.lock:
            self.held.add(direction)

    def cut(self):
        """Ends the connections. The next ones work."""
        with self.lock:
            while self.routes:
                self._drop(next(iter(self.routes)))
            self.held.clear()

    def close(self):
        self.closing = True
        self.thread.join()
        self.cut()
        self.listener.close()


class Pair:
    """Clusters `home` and `far`, which share a working folder. Only `far` listens."""

    def __init__(self, home):
        self.home = home
        self.relay = None
        self.clusters = []
        home.work.chmod(0o1777)
        self.far = self.another("far")

    def another(self, name):
        folder = self.home.folder / name
        folder.mkdir(mode=0o755)
        other = Cluster(folder)
        other.work = self.home.work
        self.clusters.append(other)
        return other

    def start_far(self, files=None, slots=4, **keys):
        """With queue `in`, which has those keys."""
        keys = {"RCVJOBS_FROM": "home", **keys}
        mapping = {"lsb.users": ROOT_AS_NOBODY} if os.geteuid() == 0 else {}
        usual = {**named("far"), **mapping, "lsb.queues": queue("in", **keys)}
        self.far.listen({**usual, **(files or {})}, slots=slots)
        return self

    def start_home(self, files=None, slots=1, **keys):
        """With queue `normal`, which has those keys, and by default no hosts."""
        keys = {"SNDJOBS_TO": "in@far", "HOSTS": "none", **keys}
        self.home.up({**named("home"), "lsb.queues": queue("normal", **keys), **(files or {})},
                     slots=slots)
        return self

    def line(self):
        return shlex.split(self.far.out("sluice", "pair", "home"))

    def link(self):
        line = self.line()
        self.relay = Relay(line[3])
        self.home.run(*line[:3], self.relay.address, *line[4:])
        return self

    def start(self, **keys):
        return self.start_far().start_home(**keys).link()

    def remote_id(self, job):
        """Waits until the job has been accepted."""
        return int(wait_for(lambda: self.home.field(job, "dstjobid"), f"{job} to be accepted"))

    def guests(self, *words):
        """The states of all jobs in `far`."""
        listing = self.far.run("bjobs", "-u", "all", "-noheader", "-o", "stat", *words, code=None)
        return listing.stdout.split()

    def close(self):
        if self.relay:
            self.relay.close()
        for other in self.clusters:
            try:
                other.close()
            finally:
                for log in other.home.glob("log/controller*"):
                    print(f"--- {other.folder.name}\n{log.read_text(errors='replace')[-3000:]}")
