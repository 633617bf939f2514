"""The commands that move through time, or move the focus."""

import re
from collections.abc import Callable

from simtlab.base.errors import LaunchError
from simtlab.debugger.lvalues import find_lvalue
from simtlab.debugger.search import Stop
from simtlab.debugger.strides import Stride
from simtlab.terminal.debugger.display import Display
from simtlab.terminal.debugger.words import integer, source_place


class Moving:
    def __init__(self, display: Display) -> None:
        self.session, self.screen, self.display = display.session, display.screen, display

    def do_run(self, argument: str) -> None:
        """run: start afresh, rebuilding after an edit, and go to the first stop"""
        self._restart()
        self.do_continue("")

    def do_start(self, argument: str) -> None:
        """start: likewise, but stop at the kernel's first line"""
        self._restart()
        self.session.pass_start()
        self.display.where()
        self.display.watched_expressions()

    def do_continue(self, argument: str) -> None:
        """continue [N]: go to the next breakpoint, watched access or finding, or the Nth"""
        self._repeat(argument, self.session.resume)

    def do_step(self, argument: str) -> None:
        """step [N]: to this work-item's next line, entering calls"""
        self._repeat(argument, lambda: self.session.step(Stride.INTO_CALLS))

    def do_next(self, argument: str) -> None:
        """next [N]: to its next line, passing over calls"""
        self._repeat(argument, lambda: self.session.step(Stride.OVER_CALLS))

    def do_stepi(self, argument: str) -> None:
        """stepi [N]: to its next IR instruction"""
        self._repeat(argument, lambda: self.session.step(Stride.INSTRUCTION))
        if not self.session.has_ended:
            self.display.instruction()

    def do_finish(self, argument: str) -> None:
        """finish: until it leaves this function, and show the value returned"""
        self._repeat("", lambda: self.session.step(Stride.OUT_OF_FUNCTION))
        if returned := self.session.returned_value():
            number = self.display.expressions.remember(returned)
            self.display.value(f"Value returned is ${number}", returned)

    def do_until(self, argument: str) -> None:
        """until [PLACE]: as next, but to a later line, and so past a loop; or as advance"""
        if argument:
            self.do_advance(argument)
        else:
            self._repeat("", lambda: self.session.step(Stride.PAST_LOOPS))

    def do_advance(self, argument: str) -> None:
        """advance PLACE: until this work-item gets there, or leaves this function"""
        if not argument:
            raise LaunchError("say where to: a line, FILE:LINE or a function")
        file, line, _ = source_place(self.session, argument)
        line = self.session.places.first_with_code(file, line)
        self._repeat("", lambda: self.session.advance(file, line))

    def do_reverse_continue(self, argument: str) -> None:
        """reverse-continue [N]: back to the previous stop"""
        self._repeat(argument, lambda: self.session.resume(backward=True))

    def do_reverse_step(self, argument: str) -> None:
        """reverse-step [N]: back to this work-item's previous line, entering calls"""
        self._repeat(argument, lambda: self.session.step_back(Stride.INTO_CALLS))

    def do_reverse_next(self, argument: str) -> None:
        """reverse-next [N]: likewise, passing over calls"""
        self._repeat(argument, lambda: self.session.step_back(Stride.OVER_CALLS))

    def do_reverse_stepi(self, argument: str) -> None:
        """reverse-stepi [N]: back to its previous IR instruction"""
        self._repeat(argument, lambda: self.session.step_back(Stride.INSTRUCTION))
        self.display.instruction()

    def do_who_wrote(self, argument: str) -> None:
        """who-wrote EXPR: go back to the last write of an element or variable, by anyone"""
        session, brief = self.session, self.display.brief
        lvalue = find_lvalue(session.view, self.display.expressions.expand(argument), session.focus)
        if written := session.go_to_last_write(lvalue):
            self.display.where(f"{lvalue.name} = {brief(written)} was last written by ")
        elif session.is_cancelled:
            self.screen.line("Interrupted.")
        else:
            held = brief(lvalue.read(session.view))
            self.screen.line(f"Nothing has written {lvalue.name} so far; it holds {held}.")

    def do_focus(self, argument: str) -> None:
        """focus X[,Y[,Z]]: look through the work-item with that global id"""
        if argument:
            words = re.split(r"[\s,]+", argument.strip("() "))
            if len(words) > 3:
                raise LaunchError("a global id has at most three numbers")
            x, y, z, *_ = *(integer(word, least=0) for word in words), 0, 0
            position = self.session.moment
            self.session.move_focus((x, y, z))
            if self.session.moment != position:
                direction = "on" if self.session.moment > position else "back"
                groups = f"{self.session.view.words.short_group.title()}s"
                self.screen.line(
                    (f"{groups} run in turn, so the launch has moved {direction}.", "dim")
                )
        self.display.where()

    def do_thread(self, argument: str) -> None:
        """thread [N]: look through warp N of this group"""
        if argument:
            self.session.focus_on_warp(integer(argument, least=0))
        self.display.where()

    def do_frame(self, argument: str) -> None:
        """frame [N]: look from frame N of the backtrace"""
        if argument:
            self.session.select_frame(self.session.top_depth - integer(argument, least=0))
        self.display.where()

    def do_up(self, argument: str) -> None:
        """up: look from the caller"""
        self.session.select_frame(self.session.focus.depth - integer(argument or "1"))
        self.display.where()

    def do_down(self, argument: str) -> None:
        """down: look from the function called"""
        self.session.select_frame(self.session.focus.depth + integer(argument or "1"))
        self.display.where()

    def _restart(self) -> None:
        if edited := self.session.restart():
            names = " and ".join(path.name for path in edited)
            self.screen.line((f"Rebuilt, because {names} changed.", "bold"))

    def _repeat(self, times: str, move: Callable[[], Stop | None]) -> None:
        session = self.session
        for _ in range(integer(times or "1")):
            before = session.view, session.focus[:2], session.location.frame
            stop = move()
            if stop is None:
                self.display.end()
                return
            is_same_place = before == (session.view, session.focus[:2], session.location.frame)
            self.display.stop(stop, is_same_place=is_same_place)
            if stop.findings:
                return
