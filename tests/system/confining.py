"""For tests that care whether jobs are confined by cgroups or watched by polling."""

import shlex
import sys

from harness import skip_outside_ci, wait_for


def need_cgroups(cluster, *duties):
    """`duties` are as the log names them. Returns the cluster."""
    def logged():
        return [line for log in cluster.home.glob("log/node*")
                for line in log.read_text().splitlines() if "confinement:" in line]

    line = wait_for(logged, "the launcher to say how it confines jobs")[0]
    if not all(f"{duty} by cgroup" in line for duty in duties):
        skip_outside_ci(f"needs cgroups that this user may make, for {' and '.join(duties)}")
    return cluster


def python(program):
    return shlex.join([sys.executable, "-c", program])


def holding(megabytes, seconds=3600):
    return python(f"import time; held = b'x' * ({megabytes} << 20); time.sleep({seconds})")
