"""When a host program's launch enters the debugger.

The debugger works on the launch's own memory, and puts it back afterwards. So the host gets the
results, findings and cycles of an ordinary run, whatever was done at the prompt.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, Protocol

from numpy.typing import NDArray

from simtlab import ir
from simtlab.base.errors import Error, LaunchError
from simtlab.debugger.builds import Build, debug_build
from simtlab.debugger.debuggee import Debuggee
from simtlab.debugger.origins import Origins, OwnFiles
from simtlab.debugger.places import is_same_file
from simtlab.debugger.points import Breakpoint, Points, Watchpoint
from simtlab.debugger.search import identity_of
from simtlab.debugger.session import Session
from simtlab.simulator.launch import Buffer, Launch
from simtlab.simulator.run import Outcome, Switches
from simtlab.simulator.stepping.lines import LineTable


class UserInterface(Protocol):
    """The prompt, or an editor."""

    def decline(self, message: str) -> None:
        """Say that a launch cannot be debugged. It runs all the same."""

    def debug_launch(self, session: Session, title: str, *, waits_at_start: bool) -> bool:
        """Return when the launch has been run to its end, or with False to stop debugging."""


class HostDebugger:
    def __init__(self, interface: UserInterface, points: Points | None = None) -> None:
        self.points = points or Points()
        self.origins: Origins = OwnFiles()
        self.stops_at_next_launch = False
        self._interface: UserInterface | None = interface
        self._known_findings: set[object] = set()
        self._builds: dict[object, Build] = {}
        self._files: dict[ir.Kernel, set[str]] = {}

    def run(
        self,
        launch: Launch,
        switches: Switches,
        simulate: Callable[[], Outcome],
        title: str,
        is_chosen: bool | None = None,
    ) -> Outcome:
        """`simulate` makes the ordinary run. `is_chosen` is None if the user chose no launches."""
        if self.stops_at_next_launch:
            self.stops_at_next_launch, is_chosen = False, True
        has_breakpoint = any(
            point.function or is_same_file(point.file, file)
            for point in self.points.enabled(Breakpoint)
            for file in self._files_of(launch.kernel)
        )
        if self._interface is None or (is_chosen is False and not has_breakpoint):
            return simulate()
        restore_inputs = _save_memory(launch)
        if is_chosen or has_breakpoint:
            try:
                self._debug(launch, switches, title, bool(is_chosen))
            finally:
                restore_inputs()
            outcome = simulate()
        elif not self._known_findings.issuperset(_identities(outcome := simulate())):
            restore_outputs = _save_memory(launch)
            restore_inputs()
            try:
                self._debug(launch, switches, title, False)
            finally:
                restore_outputs()
        self._known_findings.update(_identities(outcome))
        return outcome

    def _files_of(self, kernel: ir.Kernel) -> set[str]:
        if kernel not in self._files:
            self._files[kernel] = set(LineTable(kernel, self.origins.locate).files)
        return self._files[kernel]

    def _debug(self, launch: Launch, switches: Switches, title: str, waits_at_start: bool) -> None:
        assert self._interface
        try:
            session = Session(self._debuggee(launch), switches, self.points)
        except Error as error:
            self._interface.decline(f"cannot debug {title}: {error}")
            return
        session.known_findings = self._known_findings
        if not self._interface.debug_launch(session, title, waits_at_start=waits_at_start):
            self._interface = None
        for point in self.points.of(Watchpoint):  # The host may free the memory that they watch.
            self.points.remove(point)

    def _debuggee(self, launch: Launch) -> Debuggee:
        key, binaries = (launch.recipes, *launch.sources.items()), self.origins.binaries
        if key not in self._builds:
            module = ir.Module({}, launch.machine.target, launch.sources, recipes=launch.recipes)
            language = "spirv" if launch.recipes[0].file in binaries else launch.kernel.language
            self._builds[key] = debug_build(module, language, binaries)
        build = self._builds[key]
        kernels = build.module.kernels
        if launch.kernel.name not in kernels:
            raise LaunchError("its kernel is not in the first of the program's source files")
        launch = replace(launch, kernel=kernels[launch.kernel.name])
        return Debuggee(
            [(launch.kernel, build)],
            iter([launch]),
            other_kernels=kernels.values(),
            origins=self.origins,
        )


def _identities(outcome: Outcome) -> Iterator[object]:
    return map(identity_of, outcome.findings + outcome.warnings * outcome.is_strict)


def _save_memory(launch: Launch) -> Callable[[], None]:
    """Gives what puts back the memory that the launch can change."""
    buffers = [each for each in launch.arguments if isinstance(each, Buffer)]
    buffers += [each.buffer for each in launch.heap]
    arrays: list[NDArray[Any] | None] = [
        part for each in buffers for part in (each.data, each.written)
    ]
    copies = [(each, each.copy()) for each in arrays if each is not None and each.flags.writeable]

    def restore() -> None:
        for array, copy in copies:
            array[...] = copy

    return restore
