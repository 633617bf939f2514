"""The device code of one file: its LLVM IR, and the user's sources that it came from."""

import json
import os
import re
import tempfile
import zlib
from pathlib import Path

import msgspec

from simtlab.base.errors import CompileError, Error
from simtlab.base.text import normalise, read_text
from simtlab.frontend.cuda.diagnostics import compile_error, tidy
from simtlab.frontend.cuda.options import Options
from simtlab.frontend.cuda.toolchain import find_toolchain, run

MAX_SOURCE_BYTES = 16 << 20
MAX_CODE_BYTES = 64 << 20  # Of a unit's LLVM IR

# No pass of LLVM's runs, so every access that the source spells out is still there.
_DEVICE_FLAGS = (
    *("--cuda-device-only", "-S", "-emit-llvm", "-O0", "-Xclang", "-disable-llvm-passes"),
    *("-g", "-Xclang", "-debug-info-kind=standalone", "-fdebug-compilation-dir=."),
    *("-fno-builtin", "-fno-math-errno", "-fno-threadsafe-statics"),
)
_FORMAT = 1
_EXPORTED = re.compile(r"(?m)^(@\S+) = (?!internal )[\w ]*addrspace\([14]\) externally_initialized")
# Visual Studio formats a launch as `<< <grid, block >> >`, which nvcc takes and clang does not.
_SPACED_LAUNCH = re.compile(r'<<( +)<([^;"]{1,500}?)>>( *)>(?=\s*\()')


class Unit(msgspec.Struct, frozen=True):
    file: str
    options: str
    code: str
    sources: dict[str, str]  # By normalised path
    is_relocatable: bool = False
    has_stream_per_thread: bool = False
    warnings: str = ""

    @property
    def has_managed_variables(self) -> bool:
        return 'section "managed"' in self.code

    def exported_variables(self) -> list[str]:
        """Those that other files may use, as LLVM spells them."""
        return _EXPORTED.findall(self.code) if self.is_relocatable else []

    def pack(self) -> bytes:
        """As a program carries it: a format's number and a size, each of 8 bytes, and the rest."""
        content = zlib.compress(msgspec.json.encode(self), level=1)
        return b"".join(each.to_bytes(8, "little") for each in (_FORMAT, len(content))) + content

    @staticmethod
    def unpack(format: int, content: bytes) -> "Unit":
        try:
            if format == _FORMAT:
                text = zlib.decompressobj().decompress(content, 4 * MAX_CODE_BYTES)
                return msgspec.json.decode(text, type=Unit)
        except (zlib.error, msgspec.DecodeError):
            pass
        raise Error("the program's device code is damaged, or of another version; build it again")


def stage(text: str, file: str, folder: Path) -> list[str]:
    """The arguments with which clang reads `text`, in whatever encoding it was saved, as `file`."""
    copy = folder / "source"
    name = json.dumps(file, ensure_ascii=False)
    text = _SPACED_LAUNCH.sub(r"<<<\1\2>>>\3", normalise(text))
    copy.write_bytes(f"#line 1 {name}\n{text}\n".encode(errors="replace"))
    return ["-iquote", str(Path(file).parent), str(copy)]


def compile_unit(text: str, file: str, options: Options) -> Unit:
    toolchain = find_toolchain()
    with tempfile.TemporaryDirectory(prefix="simtlab-") as scratch:
        code, rule = Path(scratch, "device.ll"), Path(scratch, "headers.d")
        command = [*toolchain.clang("cu", options), *_DEVICE_FLAGS]
        command.append(f"-ffp-contract={'on' if options.fuses == 'true' else 'off'}")
        command += ["-MMD", "-MF", str(rule), "-MT", "unit", "-o", str(code)]
        done = run([*command, *stage(text, file, Path(scratch))])
        if done.returncode:
            raise compile_error(done.stderr, file, text)
        if code.stat().st_size > MAX_CODE_BYTES:
            raise CompileError(f"the device code is over {MAX_CODE_BYTES >> 20} MB", file, 1, 1)
        sources = {os.path.normpath(file): normalise(text)}
        for header in _headers(os.fsdecode(rule.read_bytes()), scratch):
            try:
                sources.setdefault(header, normalise(read_text(header, MAX_SOURCE_BYTES)))
            except OSError as error:
                raise CompileError(
                    f"cannot read the file: {error.strerror}", header, 1, 1
                ) from None
        return Unit(
            file,
            options.for_device(),
            code.read_text(encoding="utf-8"),
            sources,
            options.is_relocatable,
            options.default_stream == "per-thread",
            tidy(done.stderr),
        )


def _headers(rule: str, scratch: str) -> list[str]:
    """The user's headers, from a rule for make."""
    words = re.findall(r"(?:\\[ #]|\S)+", rule.replace("\\\n", " "))[1:]
    paths = [os.path.normpath(re.sub(r"\\([ #])|\$(\$)", r"\1\2", word)) for word in words]
    return [path for path in paths if not path.startswith(scratch)]
