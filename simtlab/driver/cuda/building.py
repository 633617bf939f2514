"""Compiles and links a CUDA program, as nvcc does.

Each .cu file is compiled twice: for the device to LLVM IR, and for the host to an object that
carries that IR. The program is linked with runtime.c, which hands it to `simtlab exec`.
"""

import hashlib
import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from subprocess import CompletedProcess

from simtlab.base import cache
from simtlab.base.errors import Error
from simtlab.base.files import write_atomically
from simtlab.base.text import read_text
from simtlab.driver.cuda.dispatch import FORWARDED
from simtlab.frontend.cuda.diagnostics import compile_error, refusal, tidy
from simtlab.frontend.cuda.options import Options
from simtlab.frontend.cuda.pipeline import check_unit
from simtlab.frontend.cuda.toolchain import HEADERS, Toolchain, find_toolchain, run
from simtlab.frontend.cuda.units import MAX_SOURCE_BYTES, compile_unit, stage
from simtlab.simulator import progress

_RUNTIME = Path(__file__).with_name("runtime.c")
_LANGUAGES = {".cu": "cu", ".c": "c", **dict.fromkeys([".cpp", ".cc", ".cxx", ".C"], "c++")}
_LINKED = re.compile(r".*\.(o|obj|a|so(\.[\d.]+)?)")
_SOURCE_SUFFIXES = (*_LANGUAGES, ".h", ".hpp", ".cuh")


def build(options: Options, warn: Callable[[str], object]) -> None:
    """`warn` gets each file's warnings."""
    with tempfile.TemporaryDirectory(prefix="simtlab-") as scratch:
        _Build(options, warn, Path(scratch)).make()


class _Build:
    def __init__(self, options: Options, warn: Callable[[str], object], scratch: Path) -> None:
        self._options = options
        self._warn = warn
        self._scratch = scratch
        self._toolchain = find_toolchain()

    def make(self) -> None:
        options = self._options
        sources = [each for each in options.inputs if not _LINKED.fullmatch(each)]
        _check_request(options, sources)
        if options.is_device_link:  # Device code is linked when the program runs.
            self._save(self._compile_text("", "dlink.c", "c", ""), options.output or "a_dlink.o")
        elif options.links:
            objects = [self._compile(each) if each in sources else each for each in options.inputs]
            self._save(self._link(objects), options.output or "a.out", is_program=True)
        else:
            for source in sources:
                self._save(self._compile(source), self._object_name(source))

    def _object_name(self, source: str) -> str:
        return self._options.output or f"{Path(source).stem}.o"

    def _save(self, made: str, name: str, is_program: bool = False) -> None:
        try:
            write_atomically(name, Path(made).read_bytes())
            if is_program and Path(name).is_file():
                mode = Path(name).stat().st_mode
                Path(name).chmod(mode | (mode & 0o444) >> 2)
        except OSError as error:
            raise Error(f"cannot write {name}: {error.strerror}") from None

    def _compile(self, file: str) -> str:
        language = self._options.language or _LANGUAGES.get(Path(file).suffix)
        if language is None:
            raise Error(f"{file} is not a .cu, .cpp, .c, .o or .a file; for CUDA, add `-x cu`")
        try:
            text = read_text(file, MAX_SOURCE_BYTES)
        except OSError as error:
            raise Error(f"cannot read {file}: {error.strerror}") from None
        return self._compile_text(text, file, language, self._object_name(file))

    def _compile_text(self, text: str, file: str, language: str, target: str) -> str:
        options, folder = self._options, Path(tempfile.mkdtemp(dir=self._scratch))
        command, exported = self._host_command(language), list[str]()
        if language == "cu":
            unit = compile_unit(text, file, options)
            self._warn(unit.warnings)
            check_unit(unit)
            (folder / "unit").write_bytes(unit.pack())
            exported = unit.exported_variables()
            command += ["--cuda-host-only", "-w", *["-S", "-emit-llvm"] * bool(exported)]
            command += ["-Xclang", "-fcuda-include-gpubinary", "-Xclang", str(folder / "unit")]
        rule, made = folder / "rule", folder / f"{Path(file).stem}.o"
        if options.writes_dependencies and target:
            command += ["-MMD", f"-MF{rule}", f"-MQ{options.rule_target or target}"]
            command += ["-MP"] * options.has_phony_rules
        staged = stage(text, file, folder)
        done = run([*command, "-o", str(made), *staged])
        if exported and not done.returncode:
            done = self._export(made, exported)
        if done.returncode:
            raise compile_error(done.stderr, file, text)
        self._warn(tidy(done.stderr))
        if rule.exists():
            rule.write_text(rule.read_text().replace(staged[-1], file.replace(" ", "\\ ")))
            self._save(str(rule), options.rule_file or str(Path(target).with_suffix(".d")))
        return str(made)

    def _host_command(self, language: str) -> list[str]:
        options = self._options
        command = [*self._toolchain.clang(language, options), "-c", "-fPIC", "-ffp-contract=off"]
        # With lines, a finding can name the host's call.
        command += [f"-O{options.host_level}", "-gdwarf-4", *["-g1"] * (not options.has_host_debug)]
        # Clang's OpenMP needs a library that is not here, so those loops run in one thread.
        return command + [each for each in options.host_flags if each != "-fopenmp"]

    def _export(self, made: Path, variables: Sequence[str]) -> CompletedProcess[str]:
        """Turns the host's LLVM IR into an object, in which other files can name these variables.

        Clang keeps the host's stand-in for a device variable to its own file.
        """
        code = made.read_text(encoding="utf-8")
        for name in variables:
            code = code.replace(f"\n{name} = internal ", f"\n{name} = weak ")
        (listing := made.with_suffix(".ll")).write_text(code, encoding="utf-8")
        return run([*self._host_command("c"), "-w", "-x", "ir", str(listing), "-o", str(made)])

    def _link(self, objects: Sequence[str]) -> str:
        options, program = self._options, str(self._scratch / "program")
        (runtime := self._scratch / "runtime.o").write_bytes(
            _runtime(self._toolchain, self._scratch)
        )
        flags = [
            *objects,
            str(runtime),
            "-o",
            program,
            "-pthread",
            *["-shared"] * options.is_shared,
        ]
        flags += [f"-L{each}" for each in options.library_folders if Path(each).is_dir()]
        flags += [f"-l{each}" for each in (*options.libraries, "m")]
        flags += [f"-Wl,{each}" for each in options.linker_flags]
        flags += [each for each in options.host_flags if re.match("-fopenmp|-fsanitize", each)]
        if self._toolchain.is_self_contained:
            done = _link_with_own_libraries(self._toolchain, flags)
        else:
            done = run([*self._toolchain.linker, *flags])
        if done.returncode:
            raise _link_error(done.stderr)
        return program


def _check_request(options: Options, sources: Sequence[str]) -> None:
    if not options.inputs:
        raise Error("name the files to build, as in `simtlab nvcc homework.cu -o homework`")
    if options.output and not options.links and len(sources) > 1:
        raise Error("with -c, -o can name the object of only one source")
    output = Path(options.output or "")
    is_input = output.is_file() and any(
        Path(x).exists() and output.samefile(x) for x in options.inputs
    )
    if is_input or output.suffix in _SOURCE_SUFFIXES:
        raise Error(f"-o {options.output} would put the output in place of a source or input")
    for library in options.libraries:
        if cause := refusal(library):
            raise Error(cause)


def _runtime(toolchain: Toolchain, scratch: Path) -> bytes:
    entries = " ".join(f"ENTRY({name})" for name in FORWARDED)
    command = [*toolchain.clang("c", Options()), "-c", "-O1", "-fPIC", str(_RUNTIME)]
    command.append(f"-DFORWARDED(ENTRY)={entries}")
    files = [_RUNTIME, _RUNTIME.parent.with_name("channel.c"), *sorted(HEADERS.rglob("*.h"))]
    identity = hashlib.sha256(b"".join([repr(command).encode(), *map(Path.read_bytes, files)]))

    def compile_it() -> bytes:
        if (done := run([*command, "-o", str(scratch / "runtime.o")])).returncode:
            raise Error(f"cannot build CUDA's runtime:\n{tidy(done.stderr)}")
        return (scratch / "runtime.o").read_bytes()

    return cache.cached(f"cuda_runtime_{identity.hexdigest()[:24]}.o", compile_it)


def _link_with_own_libraries(toolchain: Toolchain, flags: Sequence[str]) -> CompletedProcess[str]:
    """Zig builds each library when it is first linked. That of C++ takes by far the longest."""
    zig, _, *target = toolchain.linker
    version = hashlib.sha256(f"{zig} {Path(zig).stat().st_mtime}".encode()).hexdigest()[:24]

    def is_built(driver: str) -> bool:
        return cache.load(f"zig_{driver}_{version}") is not None

    def link(driver: str, title: str) -> CompletedProcess[str]:
        command = [zig, driver, *target, *flags]
        if is_built(driver):
            return run(command, None)
        with progress.listener.get().building(title):
            done = run(command, None)
        cache.store(f"zig_{driver}_{version}", b"")
        return done

    if not is_built("c++") and not (done := link("cc", "the C library")).returncode:
        return done
    return link("c++", "the C++ library (about two minutes)")


def _link_error(report: str) -> Error:
    if re.search(r"undefined (reference to|symbol:) .?main\b", report):
        return Error("the program has no main(); to run a kernel alone, use `simtlab run`")
    without_scratch = re.sub(r"\S*/simtlab-\w+/\w+/", "", tidy(report))
    return Error(f"the program cannot be linked:\n{without_scratch}")
