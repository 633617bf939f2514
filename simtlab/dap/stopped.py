"""A session as the editor sees it: why it has stopped, and the requests that only look at it."""

import io
from collections.abc import Callable
from functools import partial

from simtlab.base.errors import LaunchError
from simtlab.dap import arguments
from simtlab.dap.breakpoints import Breakpoints
from simtlab.dap.inspection import Entry, Inspection
from simtlab.dap.wire import Body, Wire
from simtlab.debugger.lvalues import find_lvalue
from simtlab.debugger.search import Stop
from simtlab.debugger.session import Session
from simtlab.terminal.debugger.commands import ALIASES, Commands, first_word
from simtlab.terminal.screen import Screen

_COMMAND_PREFIX = "-exec"  # As with VS Code's own debugger for C


class StoppedSession:
    def __init__(
        self, session: Session, wire: Wire, breakpoints: Breakpoints, origin: tuple[int, int]
    ) -> None:
        self.session = session
        self.inspection = Inspection(session, origin)
        self._wire, self._breakpoints, self._first_column = wire, breakpoints, origin[1]
        self._text = io.StringIO()
        self._commands = Commands(session, Screen(self._text))
        self._display = self._commands.display
        session.write = partial(wire.output, category="stdout")

    def announce(self, stop: Stop) -> None:
        hits = self._breakpoints.ids_of(stop.point)
        if stop.findings:
            self._wire.output(self._shown(partial(self._display.stop, stop)), "stderr")
            self.stopped("exception", stop.findings[0].kind, text=stop.findings[0].message)
        elif stop.watchpoint:
            access = self._display.describe_access(stop)
            self._wire.output(f"{access}\n")
            self.stopped("data breakpoint", text=access, hitBreakpointIds=hits)
        elif point := stop.breakpoint:
            self.stopped(
                "function breakpoint" if point.function else "breakpoint", hitBreakpointIds=hits
            )
        else:
            if returned := self.session.returned_value():
                self._wire.output(f"Value returned: {self._display.brief(returned)}\n")
            self.stopped("step")

    def stopped(self, reason: str, words: str = "", **details: object) -> None:
        self.inspection.forget()
        # An editor does not name the thread when there is only one.
        description = (
            f"{self.session.view.describe_item(self.session.focus.item)}: {words or reason}"
        )
        details |= {"threadId": self.inspection.thread_in_focus, "allThreadsStopped": True}
        self._wire.event("stopped", reason=reason, description=description, **details)

    def announce_end(self) -> int:
        """Gives the exit status."""
        session = self.session
        if session.findings() and not session.stops_at_findings:
            self._wire.output(self._shown(self._display.findings), "stderr")
        self._wire.output(self._shown(self._display.end))
        return int(bool(session.findings() or session.debuggee.wrong_results()))

    @property
    def position(self) -> object:
        """It changes with whatever the editor would have to show anew."""
        session = self.session
        return session.view, session.moment, session.focus.item, session.top_depth

    def look_from(self, frame: int | None) -> None:
        """Give the focus to a frame that the editor has selected."""
        focus = self.inspection.focus_of(frame)
        self.session.focus_on_warp(focus.item // self.session.view.engine.lanes)
        self.session.select_frame(min(focus.depth, self.session.top_depth))

    def is_command(self, given: arguments.Evaluate) -> bool:
        """Whether it is one of the terminal's, such as `focus 13` or `who-wrote tile[3]`."""
        word = first_word(given.expression.strip())
        variables = self.session.view.variables(self.inspection.focus_of(given.frame_id))
        is_known = ALIASES.get(word, word) in self._commands.methods
        is_hidden = any(each.name == word for each in variables)
        return given.context == "repl" and (word == _COMMAND_PREFIX or (is_known and not is_hidden))

    def execute(self, line: str) -> str:
        command = line.strip().removeprefix(_COMMAND_PREFIX)
        return self._shown(partial(self._commands.execute, command)).removesuffix("\n")

    def evaluate(self, given: arguments.Evaluate) -> Body:
        text, focus = given.expression.strip(), self.inspection.focus_of(given.frame_id)
        value = self._display.expressions.evaluate(text, focus)
        if given.context == "repl":
            self._display.expressions.remember(value)
        entry = Entry(text, value, None if "@" in text else text, focus)
        body = self.inspection.describe(entry, "x" * given.format.hex)
        body.pop("evaluateName", None)
        return {"result": body.pop("value"), **body}

    def _shown(self, show: Callable[[], None]) -> str:
        """What the terminal's debugger prints."""
        self._text.seek(0)
        self._text.truncate()
        show()
        return self._text.getvalue()

    def on_stack_trace(self, given: arguments.Thread) -> Body:
        frames = self.inspection.stack(given.thread_id)
        asked = frames[given.start_frame :][: given.levels or None]
        return {"stackFrames": asked, "totalFrames": len(frames)}

    def on_scopes(self, given: arguments.Frame) -> Body:
        return {"scopes": self.inspection.scopes(given.frame_id)}

    def on_variables(self, given: arguments.Variables) -> Body:
        part = given.filter, given.start, given.count
        rows = self.inspection.variables(given.variables_reference, *part, "x" * given.format.hex)
        return {"variables": rows}

    def on_source(self, given: arguments.SourceText) -> Body:
        file = self.inspection.file_numbered(given.source_reference)
        return {"content": self.session.places.sources.get(file, "")}

    def on_exception_info(self, given: arguments.Thread) -> Body:
        stop = self.session.stop
        if not stop or not stop.findings:
            raise LaunchError("the launch has not stopped at a finding")
        finding = stop.findings[0]
        notes = [f"line {each.line}: {each.message}" for each in finding.related]
        lines = [finding.message, *notes, *[f"fix: {finding.fix}"] * bool(finding.fix)]
        return {"exceptionId": finding.kind, "description": "\n".join(lines), "breakMode": "always"}

    def on_completions(self, given: arguments.Completions) -> Body:
        text = given.text[: given.column - self._first_column]
        words = {*self._commands.completions(text), *self._display.expressions.completions(text)}
        return {"targets": [{"label": word} for word in sorted(words)]}

    def on_data_breakpoint_info(self, given: arguments.DataBreakpointInfo) -> Body:
        entry = self.inspection.entry_named(given.variables_reference, given.name)
        try:
            focus = entry.focus if entry else self.inspection.focus_of(given.frame_id)
            lvalue = find_lvalue(
                self.session.view, (entry and entry.expression) or given.name, focus
            )
        except LaunchError as error:
            return {"dataId": None, "description": str(error)}
        return {
            "dataId": self._breakpoints.name_data(lvalue),
            "description": lvalue.name,
            "accessTypes": ["write", "read", "readWrite"],
        }
