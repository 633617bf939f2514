"""Runs a sweep: compiles each point here, has the cluster simulate it, and keeps the journal."""

from __future__ import annotations

import contextlib
import importlib.util
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from simtlab.base.errors import Error, LaunchError
from simtlab.base.files import FilePath
from simtlab.launches.building import Overrides
from simtlab.launches.file import LaunchPlan, StepLimit
from simtlab.launches.reader import find_launch, read_launch
from simtlab.program import make_switches
from simtlab.simulator.checks.options import CheckOptions
from simtlab.sweeps.exports import Sweep, make_sweep
from simtlab.sweeps.grid import Choice, Grid, Knob, make_axis, name_machines
from simtlab.sweeps.journal import Journal, default_journal
from simtlab.sweeps.results import spell
from simtlab.sweeps.tasks import Measurement, Task, detach, identity
from simtlab.traces.recording import spell_options

if TYPE_CHECKING:
    from simtlab.sweeps.cluster import Cluster

_POLL_SECONDS = 0.05

# Told the points that are done, the points in all, and how many can run at once
ProgressCallback = Callable[[int, int, int], None]


class Plan(NamedTuple):
    """How to run a grid. The fields are the arguments of `sweep`."""

    check: bool | CheckOptions
    max_steps: StepLimit
    scheduler: str | None
    workers: int | None
    journal: FilePath | bool
    fresh: bool
    progress: ProgressCallback | None
    max_cycles: int | None
    timing: Literal[True, "sampled"]


def sweep(
    target: FilePath,
    *,
    machine: object = None,
    settings: Mapping[str, object] | None = None,
    defines: Mapping[str, object] | None = None,
    parameters: Mapping[str, object] | None = None,
    options: str = "",
    check: bool | CheckOptions = True,
    max_steps: StepLimit = ...,
    max_cycles: int | None = None,
    timing: Literal[True, "sampled"] = True,
    scheduler: str | None = None,
    workers: int | None = None,
    journal: FilePath | bool = True,
    fresh: bool = False,
    progress: ProgressCallback | None = None,
) -> Sweep:
    """Run a launch file, or an example, at every point of a grid.

    `machine` is one machine or several. `settings` (keys of the machine), `defines` (macros) and
    `parameters` (of the launch file) each map a name to its values. Points run on `workers` local
    processes, or on the Dask `scheduler` at an address. Those that `journal` holds are not run
    again, unless `fresh` is set; True is a file in the cache, and False is none.
    """
    tables = {Knob.SETTING: settings, Knob.MACRO: defines, Knob.PARAMETER: parameters}
    for knob, table in tables.items():
        if not isinstance(table, Mapping | None):
            raise LaunchError(f"give each {knob.name.lower()} in a dict, as in {{'N': [4, 8]}}")
    axes = [
        make_axis(knob, name, values)
        for knob, table in tables.items()
        for name, values in (table or {}).items()
    ]
    grid = Grid(axes, {} if machine is None else name_machines(machine), options)
    path = find_launch(target)
    if timing not in (True, "sampled"):
        raise LaunchError(f'a sweep\'s timing is True or "sampled", not {timing!r:.60}')
    plan = Plan(check, max_steps, scheduler, workers, journal, fresh, progress, max_cycles, timing)
    return run_sweep(path, lambda overrides: read_launch(path, overrides), grid, plan)


def run_sweep(
    target: Path, load: Callable[[Overrides], LaunchPlan], grid: Grid, plan: Plan
) -> Sweep:
    if not all(map(importlib.util.find_spec, ("distributed", "cryptography"))):
        raise LaunchError("a sweep runs on Dask; install it with: pip install 'simtlab[sweep]'")
    if plan.workers is not None and not (isinstance(plan.workers, int) and plan.workers > 0):
        raise LaunchError(f"the number of workers must be at least 1, not {plan.workers!r}")
    if plan.workers and plan.scheduler is not None:
        raise LaunchError("a scheduler has workers of its own; give either it or their number")
    choices = list(grid)
    switches = make_switches(
        plan.check, plan.timing, seed=None, threads=1, max_cycles=plan.max_cycles
    )
    with contextlib.ExitStack() as stack:
        run = _Run(target, grid.size, plan, stack)
        for index, choice in enumerate(choices):
            overrides = grid.overrides(choice)
            try:
                whole = Task(load(overrides), switches, plan.max_steps)
                task = detach(whole)
            except Error as error:
                run.refuse(index, error)
            else:
                run.start(index, identity(task, overrides.options), task, _describe_setup(whole))
        run.wait_until(lambda: len(run.measurements) == grid.size)
    return run.result(choices)


class _Run:
    """A sweep in progress. The cluster starts only once a point needs it."""

    def __init__(self, target: Path, size: int, plan: Plan, stack: contextlib.ExitStack) -> None:
        self.measurements: dict[int, Measurement] = {}
        self._target, self._size, self._plan, self._stack = target, size, plan, stack
        if isinstance(plan.journal, bool):
            self._journal = Journal(default_journal(target) if plan.journal else None)
        else:
            self._journal = Journal(Path(plan.journal))
        self._cluster: Cluster | None = None
        self._threads = 0
        self._keys: dict[int, str] = {}
        self._refusals: list[Error] = []
        self._resumed = 0
        self._has_expectations = False
        self._setup: list[str] | None = None

    def start(self, index: int, key: str, task: Task, setup: list[str]) -> None:
        self._has_expectations |= bool(task.file.expected.buffers)
        own = list(dict.fromkeys(setup))
        self._setup = [each for each in self._setup or own if each in own]
        if self._plan.fresh or key not in self._journal.measurements:
            self._submit(index, key, task)
            return
        self.measurements[index] = self._journal.measurements[key]
        self._resumed += 1
        self._look()

    def refuse(self, index: int, error: Error) -> None:
        self.measurements[index] = {"error": str(error).partition("\n")[0]}
        self._refusals.append(error)
        self._look()

    def _submit(self, index: int, key: str, task: Task) -> None:
        from simtlab.sweeps.cluster import open_cluster

        if self._cluster is None:
            remaining = self._size - len(self.measurements)
            count = min(self._plan.workers or _processor_count(), remaining)
            self._cluster = self._stack.enter_context(open_cluster(self._plan.scheduler, count))
        cluster = self._cluster
        # Each task holds its own data, so only enough are out to keep the workers busy.
        self.wait_until(lambda: len(cluster) < 2 * self._threads + 2)
        self._keys[index] = key
        cluster.submit(index, task)

    def wait_until(self, is_ready: Callable[[], bool]) -> None:
        self._look()
        while not is_ready():
            time.sleep(_POLL_SECONDS)
            self._look()

    def _look(self) -> None:
        if self._cluster is not None:
            for index, measurement, is_final in self._cluster.collect():
                self.measurements[index] = measurement
                if is_final:
                    self._journal.record(self._keys[index], measurement)
                self._report()  # At once, so that an interruption counts what the journal holds
            self._threads = self._cluster.threads()
        self._report()

    def _report(self) -> None:
        if self._plan.progress:
            self._plan.progress(len(self.measurements), self._size, self._threads)

    def result(self, choices: list[Choice]) -> Sweep:
        # One fault at every point, such as a syntax error, is no fault of the points.
        if len(self._refusals) == self._size and len(set(map(str, self._refusals))) == 1:
            raise self._refusals[0]
        measured = [(choice, self.measurements[index]) for index, choice in enumerate(choices)]
        return make_sweep(
            self._target.stem, measured, self._resumed, self._has_expectations, self._setup or ()
        )


def _describe_setup(task: Task) -> list[str]:
    machine = task.file.machine
    settings = {key: getattr(machine, key) for key in ("cores", "warps", "lanes")}
    settings |= {key: getattr(machine, key) for key in machine.overridden_keys()}
    return [
        f"machine {machine.name}",
        *(f"{key}={spell(value)}" for key, value in {**settings, **task.file.parameters}.items()),
        *(word for step in task.file.steps for word in spell_options(step.program.module.recipes)),
        "checks on" if task.switches.checks else "checks off",
    ]


def _processor_count() -> int:
    import dask.system

    return int(dask.system.CPU_COUNT)  # It heeds affinity and a container's quota.
