"""Debian's Open MPI, which knows nothing of Torque, in a job from qsub."""

import open_mpi
from torque import qsub

AS_ROOT = "OMPI_ALLOW_RUN_AS_ROOT=1,OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"


def test_mpirun_needs_only_the_node_file(cluster):
    mca = {**open_mpi.prepare(cluster), "hwloc_base_binding_policy": "none"}
    variables = ",".join([AS_ROOT, *(f"OMPI_MCA_{name}='{value}'" for name, value in mca.items())])
    first, second = cluster.listen(slots=0).enrol("n1"), cluster.enrol("n2")

    # Errors go elsewhere, since mpirun warns when its child wins a harmless race for setpgid().
    job = qsub(cluster, "-l", "nodes=2:ppn=2", "-o", "out", "-v", variables,
               script="cd $PBS_O_WORKDIR\nmpirun --hostfile $PBS_NODEFILE ./reduce\n")

    assert cluster.finish(job) == "DONE"
    assert sorted((cluster.work / "out").read_text().splitlines()) == [
        f"rank {rank} has 6 in {host.home}"
        for rank, host in enumerate([first, first, second, second])]
