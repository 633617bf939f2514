"""Answers the editor's requests. Each is the method `on_` and its name, here or in StoppedSession.

One thread serves them all, in order. While the session moves, it looks for requests that cannot
wait. A host program runs on the main thread, and its launches come here as sessions.
"""

import contextlib
import os
import queue
import re
import signal
import sys
import threading
import traceback
import typing
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import msgspec

from simtlab.base.errors import Error, LaunchError
from simtlab.dap import arguments
from simtlab.dap.breakpoints import DATA, FUNCTIONS, Breakpoints
from simtlab.dap.stopped import StoppedSession
from simtlab.dap.wire import Body, Request, Wire, forwarding
from simtlab.debugger.hosts import HostDebugger
from simtlab.debugger.points import Points
from simtlab.debugger.search import Stop
from simtlab.debugger.session import Session
from simtlab.debugger.strides import Stride

CAPABILITIES = {
    **{
        f"supports{name}": True
        for name in (
            "CompletionsRequest",
            "ConditionalBreakpoints",
            "ConfigurationDoneRequest",
            "DataBreakpoints",
            "EvaluateForHovers",
            "ExceptionInfoRequest",
            "FunctionBreakpoints",
            "HitConditionalBreakpoints",
            "LogPoints",
            "RestartRequest",
            "StepBack",
            "SteppingGranularity",
            "TerminateRequest",
            "ValueFormattingOptions",
        )
    },
    "exceptionBreakpointFilters": [{"filter": "findings", "label": "Findings", "default": True}],
}
_STOPPING_REQUESTS = ("pause", "disconnect", "terminate", "restart")
_BREAKPOINT_REQUEST = re.compile(r"set\w*Breakpoints")


class Launcher(NamedTuple):
    """The command line's ways to start, each given the words of its command."""

    open_session: Callable[[Sequence[str], Points], Session]
    run_host: Callable[[Sequence[str], HostDebugger], int]


class Adapter:
    def __init__(self, wire: Wire, launcher: Launcher) -> None:
        self._wire, self._launcher = wire, launcher
        # Requests, and what other threads want done on this one
        self._inbox: queue.SimpleQueue[Request | Callable[[], None]] = queue.SimpleQueue()
        self._waiting: deque[Request | Callable[[], None]] = deque()
        self._afterwards: Callable[[], None] | None = None  # To follow the present response
        self._points = Points()
        self._breakpoints = Breakpoints(self._points)
        self._origin = 1, 1
        self._launch: arguments.Launch | None = None
        self._current: StoppedSession | None = None
        self._is_configured = self._is_over = False
        self._stops_at_findings = True
        self._host_is_due = self._host_is_running = False
        self._host_may_go_on: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._host_debugger = HostDebugger(self, self._points)
        self._failure: Error | None = None

    def serve(self) -> None:
        threading.Thread(target=self._read, daemon=True).start()
        self._serve_until(lambda: self._host_is_due)
        if not self._is_over:
            server = threading.Thread(target=self._serve_until, args=[bool], daemon=True)
            self._host_is_running = True
            server.start()
            self._run_host()
            server.join()
        if self._failure:
            raise self._failure

    def _read(self) -> None:
        try:
            for request in self._wire.requests():
                self._inbox.put(request)
        except Error as error:
            self._failure = error
        finally:
            self._inbox.put(Request(0, "end of input", "disconnect"))

    def _serve_until(self, is_done: Callable[[], bool]) -> None:
        while not self._is_over and not is_done():
            self._serve(self._waiting.popleft() if self._waiting else self._inbox.get())

    def _serve(self, job: Request | Callable[[], None]) -> None:
        if isinstance(job, Request):
            self._answer(job)
            job, self._afterwards = self._afterwards or (lambda: None), None
        try:
            job()
        except Exception as error:
            self._wire.output(f"{_explain(error)}\n", "important")
            if self._current:
                self.current.stopped("step")

    def _answer(self, request: Request) -> None:
        name = "on_" + re.sub("([A-Z])", r"_\1", request.command).lower()
        try:
            method = getattr(self.current if hasattr(StoppedSession, name) else self, name, None)
            if method is None:
                raise LaunchError(f"simtlab does not support the request '{request.command}'")
            given = msgspec.convert(request.arguments or {}, typing.get_type_hints(method)["given"])
            body = method(given)
        except Exception as error:
            self._afterwards = None
            self._wire.refuse(request, _explain(error), shows_user=request.command == "launch")
        else:
            if request.type == "request":
                self._wire.respond(request, body)

    @property
    def current(self) -> StoppedSession:
        if self._current is None:
            raise LaunchError("no launch is stopped in the debugger")
        return self._current

    # Starting and ending

    def on_initialize(self, given: arguments.Initialize) -> Body:
        self._origin = int(given.lines_start_at1), int(given.columns_start_at1)
        self._breakpoints.first_line = self._origin[0]
        self._afterwards = partial(self._wire.event, "initialized")
        return CAPABILITIES

    def on_launch(self, given: arguments.Launch) -> None:
        if self._launch:
            raise LaunchError("this adapter has launched already")
        if bool(given.target) == bool(given.host):
            raise LaunchError('give either a "target", as for `simtlab debug`, or a "host" command')
        if given.cwd:
            try:
                os.chdir(given.cwd)
            except (OSError, ValueError):
                raise LaunchError(
                    f'the "cwd" {given.cwd} is not a folder that can be entered'
                ) from None
        if given.target:
            self._take(self._launcher.open_session([*given.args, "--", given.target], self._points))
        else:
            self._wire.event("capabilities", capabilities={"supportsRestartRequest": False})
        self._launch = given
        self._afterwards = self._start_if_ready

    def on_configuration_done(self, given: arguments.Arguments) -> None:
        if not self._is_configured:
            self._is_configured, self._afterwards = True, self._start_if_ready

    def on_restart(self, given: arguments.Arguments) -> None:
        session = self.current.session
        session.restart()
        self._report(self._breakpoints.bind_waiting(session, is_restart=True))
        self._afterwards = self._start_if_ready

    def on_terminate(self, given: arguments.Arguments) -> None:
        self._afterwards = (
            self._end_host if self._host_is_running else partial(self._wire.event, "terminated")
        )

    def on_disconnect(self, given: arguments.Arguments) -> None:
        self._is_over = True
        self._end_host()

    def _take(self, session: Session) -> None:
        self._current = StoppedSession(session, self._wire, self._breakpoints, self._origin)
        self._report(self._breakpoints.bind_waiting(session))

    def _report(self, changed: Iterable[Body]) -> None:
        for each in changed:
            self._wire.event("breakpoint", reason="changed", breakpoint=each)

    def _start_if_ready(self) -> None:
        if self._launch is None or not self._is_configured:
            return
        if self._launch.no_debug:
            self._stops_at_findings = False
            for point in self._points:
                self._points.remove(point)
        if self._current:
            self._begin(self._launch.stop_on_entry and not self._launch.no_debug)
        else:
            self._host_debugger.stops_at_next_launch = self._launch.stop_on_entry
            self._host_is_due = True

    def _begin(self, waits_at_start: bool) -> None:
        if waits_at_start:
            self.current.session.pass_start()
            self.current.stopped("entry")
        else:
            self._move(self.current.session.resume, can_be_resumed=True)

    def _end(self, status: int) -> None:
        self._wire.event("exited", exitCode=status)
        self._wire.event("terminated")

    # A host program

    def _run_host(self) -> None:
        assert self._launch and self._launch.host
        words = [*self._launch.args, "--", *self._launch.host]
        try:
            with forwarding(self._wire, 1, "stdout"), forwarding(self._wire, 2, "stderr"):
                status = self._launcher.run_host(words, self._host_debugger)
        except Exception as error:
            self._wire.output(f"{_explain(error)}\n", "important")
            status = 2 if isinstance(error, Error) else 3
        self._host_is_running = False
        self._end(status)

    def decline(self, message: str) -> None:
        self._wire.output(f"simtlab: {message}\n", "important")

    def debug_launch(self, session: Session, title: str, *, waits_at_start: bool) -> bool:
        """Called on the thread that serves the host, which waits here."""

        def begin() -> None:
            self._take(session)
            self._begin(waits_at_start)

        self._inbox.put(begin)
        return self._host_may_go_on.get()

    def _end_host(self) -> None:
        """The driver, which waits for the host on the main thread, passes the signal on to it."""
        if self._host_is_running and sys.platform != "win32":
            self._current = None
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    # Breakpoints

    def on_set_breakpoints(self, given: arguments.SetBreakpoints) -> Body:
        source = given.source
        if source.source_reference and self._current:
            return self._set(self._current.inspection.file_numbered(source.source_reference), given)
        return self._set(source.path or source.name or "", given)

    def on_set_function_breakpoints(self, given: arguments.SetBreakpoints) -> Body:
        return self._set(FUNCTIONS, given)

    def on_set_data_breakpoints(self, given: arguments.SetBreakpoints) -> Body:
        return self._set(DATA, given)

    def _set(self, file: str, given: arguments.SetBreakpoints) -> Body:
        session = self._current.session if self._current else None
        return {"breakpoints": self._breakpoints.replace(file, given.breakpoints, session)}

    def on_set_exception_breakpoints(self, given: arguments.Filters) -> None:
        self._stops_at_findings = "findings" in given.filters

    # Moving

    def on_continue(self, given: arguments.Thread) -> Body:
        self._afterwards = partial(self._move, self.current.session.resume, can_be_resumed=True)
        return {"allThreadsContinued": True}

    def on_reverse_continue(self, given: arguments.Thread) -> None:
        move = partial(self.current.session.resume, backward=True)
        self._afterwards = partial(self._move, move, can_be_resumed=True)

    def on_next(self, given: arguments.Thread) -> None:
        self._step(given, self.current.session.step, Stride.OVER_CALLS)

    def on_step_in(self, given: arguments.Thread) -> None:
        self._step(given, self.current.session.step, Stride.INTO_CALLS)

    def on_step_out(self, given: arguments.Thread) -> None:
        if self.current.session.focus_in_warp(given.thread_id - 1).depth:
            self._step(given, self.current.session.step, Stride.OUT_OF_FUNCTION)
        else:  # Nothing has called the kernel.
            self.on_continue(given)

    def on_step_back(self, given: arguments.Thread) -> None:
        self._step(given, self.current.session.step_back, Stride.OVER_CALLS)

    def on_pause(self, given: arguments.Thread) -> None:
        """A move has been stopped for it already. A host stops at its next launch."""
        self._host_debugger.stops_at_next_launch = self._current is None

    def _step(
        self, given: arguments.Thread, step: Callable[[Stride], Stop | None], stride: Stride
    ) -> None:
        self.current.session.focus_on_warp(given.thread_id - 1)
        if given.granularity == "instruction" and stride is not Stride.OUT_OF_FUNCTION:
            stride = Stride.INSTRUCTION
        self._afterwards = partial(self._move, partial(step, stride))

    def _move(self, move: Callable[[], Stop | None], *, can_be_resumed: bool = False) -> None:
        """A move that can be resumed gives way to new breakpoints, and then goes on."""
        session = self.current.session
        while True:
            with self._interruptible(can_be_resumed):
                stop = move()
            if stop or not session.is_cancelled or self._is_wanted_elsewhere(False):
                break
            for request in list(filter(_sets_breakpoints, self._waiting)):
                self._waiting.remove(request)
                self._serve(request)
        if stop:
            self.current.announce(stop)
        else:
            self._come_to_rest("pause" if session.is_cancelled else "entry")

    @contextlib.contextmanager
    def _interruptible(self, by_breakpoints: bool) -> Iterator[None]:
        session = self.current.session
        session.is_cancelled, session.stops_at_findings = False, self._stops_at_findings
        session.should_cancel = partial(self._is_wanted_elsewhere, by_breakpoints)
        try:
            yield
        finally:
            session.should_cancel = bool

    def _is_wanted_elsewhere(self, by_breakpoints: bool) -> bool:
        while not self._inbox.empty():
            job = self._inbox.get()
            # An editor asks for the threads before it pauses one.
            if isinstance(job, Request) and job.command == "threads":
                self._answer(job)
            else:
                self._waiting.append(job)
        return any(
            isinstance(job, Request)
            and (job.command in _STOPPING_REQUESTS or (by_breakpoints and _sets_breakpoints(job)))
            for job in self._waiting
        )

    def _come_to_rest(self, reason: str) -> None:
        if not self.current.session.has_ended:
            self.current.stopped(reason)
        elif self._host_is_running:
            self._current = None
            self._host_may_go_on.put(True)
        else:
            self._end(self.current.announce_end())

    def on_threads(self, given: arguments.Arguments) -> Body:
        if self._current is None:  # Without a thread, an editor would have nothing to pause.
            return {"threads": [{"id": 1, "name": "host"}]}
        return {"threads": self._current.inspection.threads()}

    def on_evaluate(self, given: arguments.Evaluate) -> Body:
        current = self.current
        if not current.is_command(given):
            return current.evaluate(given)
        current.look_from(given.frame_id)
        before = current.position
        with self._interruptible(by_breakpoints=False):
            shown = current.execute(given.expression)
        if current.position != before:
            self._afterwards = partial(self._come_to_rest, "goto")
        return {"result": shown, "variablesReference": 0}


def _sets_breakpoints(job: object) -> bool:
    return isinstance(job, Request) and _BREAKPOINT_REQUEST.fullmatch(job.command) is not None


def _explain(error: Exception) -> str:
    if isinstance(error, Error | msgspec.ValidationError):
        return str(error)
    return f"internal error in simtlab:\n{''.join(traceback.format_exception(error))}"
