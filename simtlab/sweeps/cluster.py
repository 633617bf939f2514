"""Where points run: Dask workers on this computer, or those of an existing scheduler."""

import contextlib
import logging
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import distributed
from distributed.comm.core import CommClosedError

from simtlab.base.errors import LaunchError
from simtlab.sweeps.tasks import Measurement, Task, run_task

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 10
# Workers that end, one after another with no point finished, before the sweep gives up
_MOST_RESTARTS = 20
_CREDENTIALS = "credentials.pem"
_RESUME = "run the sweep again to resume it"
_LOST = f"the connection to the scheduler was lost; {_RESUME}"


class WithoutDashboard:
    """Dask opens a port for HTTP even when its dashboard is off."""

    def start_http_server(self, *arguments: object, **settings: object) -> None:
        pass


class LoopbackScheduler(WithoutDashboard, distributed.Scheduler):
    pass


def make_credentials(scratch: Path) -> distributed.Security:
    """A key for one sweep, in its private folder.

    Dask runs whatever a connection sends, and any user of this computer can reach its ports.
    """
    made = distributed.Security.temporary()
    (scratch / _CREDENTIALS).write_text(made.tls_scheduler_key + made.tls_scheduler_cert)
    return read_credentials(scratch)


def read_credentials(scratch: Path) -> distributed.Security:
    file = str(scratch / _CREDENTIALS)
    files = {
        f"tls_{role}_{part}": file
        for role in ("client", "scheduler", "worker")
        for part in ("key", "cert")
    }
    return distributed.Security(require_encryption=True, tls_ca_file=file, **files)


def local_scheduler(security: distributed.Security | None = None) -> distributed.SpecCluster:
    options = {"host": LOOPBACK, "port": 0, "dashboard": False, "security": security}
    return distributed.SpecCluster(
        scheduler={"cls": LoopbackScheduler, "options": options}, security=security
    )


def worker_security(address: str, scratch: Path) -> distributed.Security | None:
    return read_credentials(scratch) if address.startswith("tls://") else None


class LocalWorkers:
    """Worker processes, started anew when they die.

    Dask's own would import the user's script again in each, and would take Ctrl-C for themselves.
    """

    def __init__(self, address: str, count: int, scratch: Path) -> None:
        # -P keeps the user's files, such as a random.py, from standing in for modules.
        self._command = [sys.executable, "-P", "-m", "simtlab.sweeps.worker", address, str(scratch)]
        self._log = scratch / "workers.log"
        self.restarts = 0
        self.processes = [self._start() for _ in range(count)]

    def _start(self) -> subprocess.Popen[bytes]:
        with self._log.open("ab") as log:
            return subprocess.Popen(
                self._command, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True
            )

    def replace_dead(self) -> None:
        for index, process in enumerate(self.processes):
            if process.poll() is None:
                continue
            process.communicate()
            self.restarts += 1
            if self.restarts > _MOST_RESTARTS:
                last_words = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
                raise LaunchError(f"the workers keep dying ({last_words}); {_RESUME}")
            self.processes[index] = self._start()

    def close(self) -> None:
        for process in self.processes:
            process.kill()
            process.communicate()


class Cluster:
    def __init__(self, client: distributed.Client, workers: LocalWorkers | None) -> None:
        self._client = client
        self._workers = workers
        self._running: dict[int, distributed.Future[Measurement]] = {}

    def __len__(self) -> int:
        """The points that are waiting or running."""
        return len(self._running)

    def threads(self) -> int:
        """How many points can run at once."""
        self._check_connection()
        return sum(self._client.nthreads().values())

    def submit(self, index: int, task: Task) -> None:
        self._check_connection()
        # The data go with the task, not by `scatter`, so that they outlive any worker.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self._running[index] = self._client.submit(_Call(task), pure=False)

    def collect(self) -> Iterator[tuple[int, Measurement, bool]]:
        """Each point that has ended: its index, its measurement, and whether that is final."""
        self._check_connection()
        if self._workers:
            self._workers.replace_dead()
        for index in [index for index, future in self._running.items() if future.done()]:
            future = self._running[index]
            try:
                measurement, is_final = future.result(timeout=1), True
            except TimeoutError:  # Its worker has just died with the result, so it runs again.
                continue
            except distributed.KilledWorker:
                cause = "each worker that tried this point died, perhaps for lack of memory"
                measurement, is_final = {"error": cause}, False
            except Exception as error:
                self._check_connection()
                raise LaunchError(
                    f"the cluster could not run a point ({type(error).__name__}: {error}); its "
                    "scheduler and workers need the same simtlab as this computer"
                ) from None
            del self._running[index]
            if self._workers:
                self._workers.restarts = 0
            yield index, measurement, is_final

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise LaunchError(_LOST)


class _Call:
    """Hides a task from Dask, which would search its tuples and rebuild them."""

    __name__ = "simtlab"

    def __init__(self, task: Task) -> None:
        self._task = task

    def __call__(self) -> Measurement:
        return run_task(self._task)


@contextlib.contextmanager
def open_cluster(address: str | None, worker_count: int) -> Iterator[Cluster]:
    with contextlib.ExitStack() as stack:
        stack.enter_context(_quiet_dask())
        workers = security = None
        if address is None:
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="simtlab-sweep-"))
            security = make_credentials(Path(scratch))
            address = stack.enter_context(local_scheduler(security)).scheduler_address
            workers = LocalWorkers(address, worker_count, Path(scratch))
            stack.callback(workers.close)
        client = _connect(address, security)
        stack.callback(client.close)
        try:
            yield Cluster(client, workers)
        except CommClosedError:
            raise LaunchError(_LOST) from None


def _connect(address: str, security: distributed.Security | None) -> distributed.Client:
    try:
        return distributed.Client(
            address, timeout=CONNECT_SECONDS, security=security, set_as_default=False
        )
    except (OSError, ValueError, TypeError) as error:
        raise LaunchError(
            f"cannot reach a Dask scheduler at '{address}' ({error}); "
            "give the address that `dask scheduler` printed, as in tcp://HOST:8786"
        ) from None


@contextlib.contextmanager
def _quiet_dask() -> Iterator[None]:
    """What Dask logs, the sweep either handles or reports in its own words."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        logger.setLevel(level)
