"""nvcc's flags. They are also the options of a CUDA source that is compiled alone."""

import argparse
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from simtlab.base.errors import Error

# These choose hardware or code generation, or turn on what is always on here.
_IGNORED_SWITCHES = """
    -G --device-debug -lineinfo --generate-line-info -m64 --m64 -res-usage --resource-usage
    -expt-relaxed-constexpr --expt-relaxed-constexpr -extended-lambda --extended-lambda
    -expt-extended-lambda --expt-extended-lambda -Wno-deprecated-gpu-targets
    --Wno-deprecated-gpu-targets -allow-unsupported-compiler --allow-unsupported-compiler
    -forward-unknown-to-host-compiler --forward-unknown-to-host-compiler -v --verbose -restrict
    --restrict -src-in-ptx --source-in-ptx -keep --keep -Wreorder --Wreorder -dlto -pg --profile
    -extra-device-vectorization --extra-device-vectorization -link --link
"""
_IGNORED_SETTINGS = """
    -arch --gpu-architecture -code --gpu-code -gencode --generate-code -Xptxas --ptxas-options
    -maxrregcount --maxrregcount -cudart --cudart -ccbin --compiler-bindir -t --threads -Xcudafe
    -diag-suppress --diag-suppress -Werror --Werror -ftz --ftz -prec-div --prec-div -prec-sqrt
    --prec-sqrt -m --machine -Xfatbin -Xnvlink --nvlink-options -dopt --dopt
"""
_NO_MACHINE_CODE = ("-ptx", "--ptx", "-cubin", "--cubin", "-fatbin", "--fatbin")
_OWN_LIBRARIES = ("cudart", "cudart_static", "cudadevrt", "cuda")
_JOINED = ("-I", "-D", "-U", "-L", "-l", "-O")


@dataclass
class Options:
    inputs: list[str] = field(default_factory=list)
    output: str | None = None
    language: str | None = None  # Of every source, whatever its suffix
    links: bool = True
    is_device_link: bool = False
    is_relocatable: bool = False  # Its device code may use that of other files.
    is_shared: bool = False
    runs: bool = False
    shows_version: bool = False
    standard: str = "c++17"
    include_folders: list[str] = field(default_factory=list)
    system_folders: list[str] = field(default_factory=list)
    included_first: list[str] = field(default_factory=list)
    macros: list[str] = field(default_factory=list)  # -D and -U, in order
    warns: bool = True
    fuses: str = "true"
    uses_fast_math: bool = False
    optimises: bool = True  # Whether the IR's passes run. The debugger turns them off.
    default_stream: str = "legacy"
    host_level: str = "0"
    has_host_debug: bool = False
    host_flags: list[str] = field(default_factory=list)
    writes_dependencies: bool = False
    has_phony_rules: bool = False
    rule_file: str | None = None
    rule_target: str | None = None
    library_folders: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    linker_flags: list[str] = field(default_factory=list)

    def preprocessor_flags(self) -> list[str]:
        flags = [f"-I{folder}" for folder in self.include_folders if not _is_nvidias(folder)]
        flags += [f"-isystem{folder}" for folder in self.system_folders if not _is_nvidias(folder)]
        flags += [word for file in self.included_first for word in ("-include", file)]
        flags += ["-D__USE_FAST_MATH__"] * self.uses_fast_math
        flags += [flag for flag in self.host_flags if flag.startswith(("-D", "-U", "-I"))]
        return flags + self.macros

    def for_device(self) -> str:
        """Those that give the same device code again."""
        flags = [flag for flag in self.preprocessor_flags() if flag != "-D__USE_FAST_MATH__"]
        flags += [f"-std={self.standard}"] * (self.standard != Options.standard)
        flags += ["--fmad=false"] * (self.fuses == "false")
        return shlex.join(flags + ["--use_fast_math"] * self.uses_fast_math)


def _is_nvidias(folder: str) -> bool:
    """A Makefile may name the toolkit's headers, which would hide ours."""
    return Path(folder, "crt", "host_config.h").is_file()


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Error(message)


def _make_parser() -> tuple[argparse.ArgumentParser, dict[str, bool]]:
    """Also gives each flag, and whether it takes a value."""
    parser = _Parser("simtlab nvcc", "simtlab nvcc [options] FILE ...", allow_abbrev=False)
    parser.description = "Build a CUDA program for `simtlab exec`, with nvcc's common flags."
    parser.epilog = "Flags that choose a GPU or tune its code, such as -arch and -G, do nothing."
    known = {"-h": False, "--help": False}

    def add(*names: str, **settings: Any) -> None:
        known.update(dict.fromkeys(names, parser.add_argument(*names, **settings).nargs != 0))

    def switch(*names: str, dest: str, help: str, value: bool = True) -> None:
        add(*names, dest=dest, action="store_const", const=value, help=help)

    def listed(*names: str, dest: str, help: str, prefix: str = "") -> None:
        def split(text: str) -> list[str]:
            return [prefix + each for each in text.split(",") if each]

        add(*names, dest=dest, action="extend", type=split, metavar="X", help=help)

    def passed_on(*names: str, dest: str, help: str) -> None:
        def split(text: str) -> list[str]:
            return split_words(text.replace(",", " "))

        add(*names, dest=dest, action="extend", type=split, metavar="FLAGS", help=help)

    add("inputs", nargs="*", metavar="FILE", help=".cu, .cpp, .c, .o or .a")
    add("-o", "--output-file", dest="output", metavar="FILE", help="the output")
    switch("-c", "--compile", dest="links", value=False, help="make objects, and do not link")
    add("-dc", "--device-c", action="store_true", help="-c with -rdc=true")
    add("-rdc", "--relocatable-device-code", choices=["true", "false"], help="link device code")
    switch("-dlink", "--device-link", dest="is_device_link", help="make an empty object")
    switch("-shared", "--shared", dest="is_shared", help="make a shared library")
    add("-x", "--x", dest="language", choices=["cu", "c++", "c"], help="the sources' language")
    add("-std", "--std", dest="standard", metavar="c++NN", help="c++17 unless given")
    listed("-I", "--include-path", dest="include_folders", help="search here for headers")
    listed("-isystem", "--system-include", dest="system_folders", help="and for system headers")
    listed("-include", "--pre-include", dest="included_first", help="include this first")
    add("-D", "--define-macro", dest="macros", action="append", type="-D{}".format, help="define")
    listed("-U", "--undefine-macro", dest="macros", prefix="-U", help="undefine a macro")
    switch("-w", "--disable-warnings", dest="warns", value=False, help="show no warnings")
    add("-fmad", "--fmad", dest="fuses", choices=["true", "false"], help="fuse a * b + c")
    switch("-use_fast_math", "--use_fast_math", dest="uses_fast_math", help="sinf is __sinf")
    switch("-cl-opt-disable", dest="optimises", value=False, help="leave the IR unoptimised")
    streams = ["legacy", "null", "per-thread"]
    add("-default-stream", "--default-stream", choices=streams, help="what stream 0 is")
    add("-O", "--optimize", dest="host_level", metavar="N", help="optimise the host's code")
    switch("-g", "--debug", dest="has_host_debug", help="debug information for the host")
    passed_on("-Xcompiler", "--compiler-options", dest="host_flags", help="for the host")
    passed_on("-Xlinker", "--linker-options", dest="linker_flags", help="for the linker")
    listed("-L", "--library-path", dest="library_folders", help="search here for libraries")
    listed("-l", "--library", dest="libraries", help="link this library")
    switch("-MD", "-MMD", dest="writes_dependencies", help="write a rule for make")
    switch("-MP", dest="has_phony_rules", help="and an empty one for each header")
    add("-MF", dest="rule_file", metavar="FILE", help="where the rule goes")
    add("-MT", dest="rule_target", metavar="NAME", help="the rule's target")
    switch("-run", "--run", dest="runs", help="then run the program, with `simtlab exec`")
    switch("-V", "--version", dest="shows_version", help="show the version")
    return parser, known


def parse_arguments(words: Sequence[str]) -> Options:
    (parser, known), options = _make_parser(), Options()
    # argparse takes any value that starts with a dash for a flag, unless it is joined by `=`.
    ignored_settings, ignored_switches = _IGNORED_SETTINGS.split(), _IGNORED_SWITCHES.split()
    flags, inputs, rest = [], [], iter(words)
    for word in rest:
        name, is_joined, _ = word.partition("=")
        if not word.startswith("-"):
            inputs.append(word)
        elif name in known:
            needs_value = known[name] and not is_joined
            flags.append(f"{word}={_value(word, rest)}" if needs_value else word)
        elif name in ignored_settings and not is_joined:
            _value(word, rest)
        elif name in ignored_settings or word in ignored_switches:
            pass
        elif word.startswith("-isystem"):
            flags.append(f"-isystem={word.removeprefix('-isystem')}")
        elif word.startswith(_JOINED):
            flags.append(f"{word[:2]}={word[2:]}")
        elif word in _NO_MACHINE_CODE:
            raise Error(f"there is no PTX or machine code for {word} to write; see `simtlab ir`")
        elif word.startswith(("-W", "-f", "-pthread", "-march")):
            options.host_flags.append(word)
        else:
            raise Error(f"the option '{word}' is unknown; `simtlab nvcc --help` lists them")
    given = vars(parser.parse_args(flags, options))
    options.inputs = inputs
    options.is_relocatable = given["device_c"] or given["relocatable_device_code"] == "true"
    options.links &= not given["device_c"]
    options.libraries = [name for name in options.libraries if name not in _OWN_LIBRARIES]
    return options


def split_words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise Error(f"the options cannot be split into words: {error}") from None


def parse_options(text: str) -> Options:
    options = parse_arguments(split_words(text))
    if options.inputs:
        raise Error(f"'{options.inputs[0]}' is not an option")
    return options


def _value(flag: str, rest: Iterator[str]) -> str:
    if (value := next(rest, None)) is None:
        raise Error(f"the option '{flag}' needs a value")
    return value
