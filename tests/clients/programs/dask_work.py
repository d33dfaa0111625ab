"""What Dask does on a cluster of either family."""

import json
import os
from pathlib import Path

from distributed import Client, Status


def marking_its_end(job_class):
    """A closing cluster asserts that each of its jobs is marked closed, or has been freed.
    dask-jobqueue 0.9.0 marks none, so that would rest on how soon Python frees them."""
    class Job(job_class):
        async def close(self):
            await super().close()
            self.status = Status.closed

    return Job


def work_on(cluster_class, id_variable, **options):
    with cluster_class(queue="work", cores=1, memory="2GB", interface="lo",
                       scheduler_options={"dashboard_address": "127.0.0.1:0"},
                       job_cls=marking_its_end(cluster_class.job_cls), **options) as cluster:
        cluster.scale(jobs=2)
        with Client(cluster) as client:
            client.wait_for_workers(2)
            squares = client.gather(client.map(lambda number: number * number, range(8)))
            jobs = client.run(lambda: os.environ[id_variable]).values()
    Path("result.json").write_text(json.dumps({"squares": squares, "jobs": sorted(jobs)}))
