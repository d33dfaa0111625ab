import os

from dask_jobqueue import PBSCluster

from dask_work import work_on

if __name__ == "__main__":
    work_on(PBSCluster, "PBS_JOBID", account="chips", log_directory=os.path.abspath("logs"))
