"""The exceptions raised for bad input. Every package may import this module; it imports none."""


class Error(Exception):
    """Bad input. The message names the file, the place and the cause."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows. The fault is in the input, so simtlab's own frames are noise."""
        return [f"{type(self).__name__}: {self}"]


class CompileError(Error):
    """A fault in OpenCL C source or its build options.

    `message` is the cause alone. `str()` gives the whole diagnostic, with `excerpt` (the source
    line, a caret and any notes) below it.
    """

    def __init__(self, message: str, file: str, line: int, column: int, excerpt: str = "") -> None:
        super().__init__(message, file, line, column, excerpt)
        self.message = message
        self.file = file
        self.line = line
        self.column = column
        self.excerpt = excerpt

    def __str__(self) -> str:
        heading = f"{self.file}:{self.line}:{self.column}: error: {self.message}"
        return f"{heading}\n{self.excerpt}" if self.excerpt else heading


class LaunchError(Error):
    """A fault in a launch's sizes or arguments, a launch file or a machine profile."""


class TraceError(Error):
    """A trace file that cannot be read or written. If the run is done, `result` is its Result."""

    result: object = None


class OutputError(LaunchError, TraceError):
    """A file that cannot be written, or must not be replaced. Launches and traces both write."""
