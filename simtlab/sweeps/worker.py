"""A local worker process: `python -m simtlab.sweeps.worker SCHEDULER_ADDRESS SCRATCH_FOLDER`."""

import asyncio
import os
import shutil
import sys
import threading
from pathlib import Path

from distributed import Worker

from simtlab.sweeps.cluster import LOOPBACK, WithoutDashboard, worker_security


class _Worker(WithoutDashboard, Worker):
    pass


def _exit_with_parent(scratch: str) -> None:
    """Standard input is a pipe that closes when the sweep's process ends, however it ends."""
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


async def _serve(address: str, scratch: str) -> None:
    security = worker_security(address, Path(scratch))
    worker = _Worker(
        address,
        host=LOOPBACK,
        security=security,
        protocol=address.partition(":")[0],
        local_directory=scratch,
        nthreads=1,
        memory_limit=0,
    )
    async with worker:
        await worker.finished()  # type: ignore[no-untyped-call]


if __name__ == "__main__":
    _, scheduler_address, scratch_folder = sys.argv
    threading.Thread(target=_exit_with_parent, args=[scratch_folder], daemon=True).start()
    asyncio.run(_serve(scheduler_address, scratch_folder))
