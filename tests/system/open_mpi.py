"""Debian's Open MPI, on hosts that are all really this one."""

import shutil
import subprocess

from harness import program, skip_outside_ci

ALL_REDUCE = r"""
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv)
{
    int rank, sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("rank %d has %d in %s\n", rank, sum, getenv("SLUICE_HOME"));
    return MPI_Finalize();
}
"""

# Daemons that see one host name would share their files, and remove each other's.
LAUNCH_AGENT = 'TMPDIR=$(mktemp -d "$0.XXXXXX") exec orted "$@"'


def prepare(cluster):
    """Builds ./reduce, and returns the MCA parameters that such hosts need."""
    if not shutil.which("mpicc"):
        skip_outside_ci("needs Debian's openmpi-bin and libopenmpi-dev")
    subprocess.run(["mpicc", "-x", "c", "-", "-o", cluster.work / "reduce"], input=ALL_REDUCE,
                   text=True, check=True)
    agent = program(cluster.work / "agent", LAUNCH_AGENT)
    return {"btl": "self,tcp", "btl_tcp_if_include": "lo", "oob_tcp_if_include": "lo",
            "orte_launch_agent": str(agent)}
