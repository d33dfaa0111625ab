from dask_jobqueue import LSFCluster

from dask_work import work_on

if __name__ == "__main__":
    work_on(LSFCluster, "LSB_JOBID", project="chips", log_directory="logs")
