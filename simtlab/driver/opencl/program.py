"""Programs: creating, building, compiling and linking them (section 5.6)."""

from collections.abc import Mapping, Sequence

from simtlab import ir
from simtlab.base.errors import CompileError
from simtlab.base.text import decode_text
from simtlab.driver.allocations import Allocation
from simtlab.driver.channel import host
from simtlab.driver.opencl.builds import Binary, BinaryType, Build, Unit, builder_of, decode_binary
from simtlab.driver.opencl.calls import (
    Devices,
    Notify,
    Query,
    UInt,
    as_handle,
    as_size,
    as_text,
    as_uint,
    entry,
    read_list,
    read_objects,
    reference_counted,
)
from simtlab.driver.opencl.context import Context, InContext
from simtlab.driver.opencl.errors import ClError, Code, require
from simtlab.driver.opencl.handles import Device, Platform, handles
from simtlab.driver.session import caller
from simtlab.driver.variables import new_variables
from simtlab.frontend.opencl.options import parse_options
from simtlab.ir.types import AddressSpace

_BUILD_SUCCESS, _BUILD_NONE, _BUILD_ERROR = 0, -1, -2
_SPIRV_MAGIC = (b"\x03\x02\x23\x07", b"\x07\x23\x02\x03")
_LINKER_OPTIONS = (
    "-g",
    "-cl-no-subgroup-ifp",
    "-create-library",
    "-enable-link-options",
    "-cl-denorms-are-zero",
    "-cl-no-signed-zeros",
    "-cl-no-signed-zeroes",  # As the specification spells it here
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
)


class Program(InContext):
    type_name, invalid = "cl_program", Code.INVALID_PROGRAM

    def __init__(
        self,
        context: Context,
        source: bytes | None = None,
        binary: Binary | None = None,
        il: bytes = b"",
    ) -> None:
        super().__init__(context)
        self.source = source
        self.il = il
        self.specialisations: dict[int, bytes] = {}
        self.binary = binary
        self.variables: dict[str, Allocation] = {}
        self.build: Build | None = None
        self.status, self.options, self.log = _BUILD_NONE, "", ""
        self.kernel_count = 0

    @property
    def executable(self) -> tuple[Build, ir.Module]:
        if not self.build or not self.build.module:
            cause = "failed to build" if self.status == _BUILD_ERROR else "has not been built"
            raise ClError(Code.INVALID_PROGRAM_EXECUTABLE, f"the program {cause}")
        return self.build, self.build.module

    def place_variables(self) -> None:
        if not self.variables:
            self.variables = new_variables(self.executable[1], caller().journal.is_checking)

    def text(self) -> str:
        require(self.source is not None, Code.INVALID_OPERATION, "the program has no source")
        return decode_text(self.source or b"")

    def begin(self, options: int) -> None:
        require(not self.kernel_count, Code.INVALID_OPERATION, "the program still has kernels")
        self.options = host().read_text(options)

    def unit(self, invalid_options: Code, headers: Mapping[str, str]) -> Unit:
        if self.il:
            given = (
                f"-spec-constant={id}:{data.hex()}" for id, data in self.specialisations.items()
            )
            return Unit("", " ".join([self.options, *given]).strip(), il=self.il)
        try:
            parse_options(self.options)
        except CompileError as error:
            raise self.fail(invalid_options, error) from None
        return Unit(self.text(), self.options, tuple(headers.items()))

    def make(self, type: BinaryType, units: Sequence[Unit], notify: Notify, failure: Code) -> None:
        notify.schedule(self)
        builder, folder = builder_of(caller().session), str(host().process_folder() / "cwd")
        files = caller().journal.files
        for name, unit in zip(builder.names(units), units, strict=True):
            files.add({name: unit.source})
        try:
            self.build = builder.build(units, folder, link=type is BinaryType.EXECUTABLE)
        except CompileError as error:
            raise self.fail(failure, error) from None
        self.binary = Binary(type, self.build.units)
        self.variables = {}
        if units[0].il:
            for warning in self.build.warnings:  # SYCL's runtime shows no build log.
                caller().journal.warn(warning.split("warning: ", 1)[-1], "note")
            files.binaries[self.build.names[0]] = b"".join(unit.il for unit in units)
        self.status, self.log = _BUILD_SUCCESS, "".join(f"{w}\n" for w in self.build.warnings)

    def fail(self, code: Code, error: CompileError) -> ClError:
        self.status, self.log, self.build = _BUILD_ERROR, f"{error}\n", None
        if self.source is not None or self.il:
            self.binary = None
        return ClError(code, f"the build log says\n{error}", self)


reference_counted(Program, "Program")


@entry("clCreateProgramWithSource")
def create_with_source(context: Context, count: UInt, strings: int, lengths: int) -> Program:
    addresses = read_list(count, strings, "strings", Code.INVALID_VALUE)
    require(addresses and all(addresses), Code.INVALID_VALUE, "a string is missing or NULL")
    sizes = host().read_words(lengths, count) if lengths else [0] * count
    pieces = [
        # Many hosts count the closing NUL in a length.
        host().read(address, size).rstrip(b"\0") if size else host().read_string(address)
        for address, size in zip(addresses, sizes, strict=True)
    ]
    return Program(context, source=b"".join(pieces))


@entry("clCreateProgramWithBinary")
def create_with_binary(
    context: Context, devices: Devices, lengths: int, binaries: int, binary_status: int
) -> Program:
    require(devices.count, Code.INVALID_VALUE, "the list of devices is empty")
    require(lengths and binaries, Code.INVALID_VALUE, "lengths or binaries is NULL")
    (size,), (address,) = host().read_words(lengths, 1), host().read_words(binaries, 1)
    is_given = size and address
    binary = decode_binary(host().read(address, size)) if is_given else None
    code = Code.SUCCESS if binary else Code.INVALID_BINARY if is_given else Code.INVALID_VALUE
    host().write_if_asked(binary_status, as_uint(code) * devices.count)
    require(binary, code, "this is not a binary that simtlab made; build from source instead")
    return Program(context, binary=binary)


@entry("clCreateProgramWithIL")
def create_with_il(context: Context, il: int, length: int) -> Program:
    require(il and length, Code.INVALID_VALUE, "il is NULL, or its length is 0")
    content = host().read(il, length)
    require(content[:4] in _SPIRV_MAGIC, Code.INVALID_VALUE, "this is not a SPIR-V module")
    return Program(context, il=content)


@entry("clSetProgramSpecializationConstant")
def set_specialisation(program: Program, spec_id: UInt, size: int, value: int) -> None:
    from simtlab.frontend.spirv import specialisation_sizes

    require(program.il, Code.INVALID_PROGRAM, "the program was not made from SPIR-V")
    try:
        expected = specialisation_sizes(program.il).get(spec_id)
    except CompileError as error:
        raise ClError(Code.INVALID_PROGRAM, str(error)) from None
    require(expected, Code.INVALID_SPEC_ID, f"no specialisation constant has the id {spec_id}")
    words = f"specialisation constant {spec_id} needs a value of {expected} bytes"
    require(value and size == expected, Code.INVALID_VALUE, words)
    program.specialisations[spec_id] = host().read(value, size)


@entry("clCreateProgramWithBuiltInKernels")
def create_with_built_in_kernels(context: Context, devices: Devices, kernel_names: int) -> Program:
    raise ClError(Code.INVALID_VALUE, "this device has no built-in kernels")


@entry("clBuildProgram")
def build_program(program: Program, devices: Devices, options: int, notify: Notify) -> None:
    program.begin(options)
    if program.source is None and not program.il and program.binary:
        units = program.binary.units
    else:
        units = (program.unit(Code.INVALID_BUILD_OPTIONS, {}),)
    program.make(BinaryType.EXECUTABLE, units, notify, Code.BUILD_PROGRAM_FAILURE)


@entry("clCompileProgram")
def compile_program(
    program: Program,
    devices: Devices,
    options: int,
    num_input_headers: UInt,
    input_headers: int,
    header_include_names: int,
    notify: Notify,
) -> None:
    headers = read_objects(num_input_headers, input_headers, Program, "input_headers")
    names = read_list(
        num_input_headers, header_include_names, "header_include_names", Code.INVALID_VALUE
    )
    texts: dict[str, str] = {}
    for name, header in zip(names, headers, strict=True):
        texts.setdefault(host().read_text(name), header.text())  # The first of a name counts.
    program.begin(options)
    unit = program.unit(Code.INVALID_COMPILER_OPTIONS, texts)
    program.make(BinaryType.COMPILED_OBJECT, [unit], notify, Code.COMPILE_PROGRAM_FAILURE)


@entry("clLinkProgram")
def link_program(
    context: Context,
    devices: Devices,
    options: int,
    num_input_programs: UInt,
    input_programs: int,
    notify: Notify,
) -> Program:
    inputs = read_objects(num_input_programs, input_programs, Program, "input_programs")
    require(inputs, Code.INVALID_VALUE, "the list of programs is empty")
    text = host().read_text(options)
    units: list[Unit] = []
    for index, each in enumerate(inputs):
        if not each.binary or each.binary.type is BinaryType.EXECUTABLE:
            cause = f"input_programs[{index}] is neither a compiled object nor a library"
            raise ClError(Code.INVALID_OPERATION, cause)
        units += each.binary.units
    is_il = {bool(unit.il) for unit in units}
    require(len(is_il) == 1, Code.INVALID_OPERATION, "simtlab cannot link SPIR-V with OpenCL C")
    type = _linked_type(text.split())
    program = Program(context)
    program.options = text
    program.make(type, units, notify, Code.LINK_PROGRAM_FAILURE)
    return program


def _linked_type(options: Sequence[str]) -> BinaryType:
    code, is_library = Code.INVALID_LINKER_OPTIONS, "-create-library" in options
    for option in options:
        require(option in _LINKER_OPTIONS, code, f"'{option}' is not an option of the linker")
    require(
        is_library or "-enable-link-options" not in options,
        code,
        "-enable-link-options goes with -create-library",
    )
    return BinaryType.LIBRARY if is_library else BinaryType.EXECUTABLE


@entry("clUnloadCompiler")
def unload_compiler() -> None:
    """This is only a hint."""


@entry("clUnloadPlatformCompiler")
def unload_platform_compiler(platform: Platform) -> None:
    """So is this."""


@entry("clGetProgramInfo")
def get_program_info(program: Program, query: Query) -> None:
    answers = {
        "CL_PROGRAM_REFERENCE_COUNT": as_uint(program.references),
        "CL_PROGRAM_CONTEXT": as_handle(program.context),
        "CL_PROGRAM_NUM_DEVICES": as_uint(1),
        "CL_PROGRAM_DEVICES": as_handle(handles().device),
        "CL_PROGRAM_IL": program.il,
        "CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT": as_uint(False),
        "CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT": as_uint(False),
        "CL_PROGRAM_SOURCE": (program.source or b"") + b"\0",
    }
    if query.name in ("CL_PROGRAM_NUM_KERNELS", "CL_PROGRAM_KERNEL_NAMES"):
        _, module = program.executable
        answers["CL_PROGRAM_NUM_KERNELS"] = as_size(len(module.kernels))
        answers["CL_PROGRAM_KERNEL_NAMES"] = as_text(";".join(module.kernels))
    elif query.name in ("CL_PROGRAM_BINARY_SIZES", "CL_PROGRAM_BINARIES"):
        content = program.binary.encode() if program.binary else b""
        answers["CL_PROGRAM_BINARY_SIZES"] = as_size(len(content))
        # The host passes a list of places to fill, which stays as it is.
        is_wanted = query.name == "CL_PROGRAM_BINARIES" and query.address and query.room
        (place,) = host().read_words(query.address, 1) if is_wanted else (0,)
        answers["CL_PROGRAM_BINARIES"] = as_size(place)
        host().write_if_asked(place, content)
    query.answer(answers)


@entry("clGetProgramBuildInfo")
def get_program_build_info(program: Program, device: Device, query: Query) -> None:
    if (
        query.name == "CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE"
        and program.build
        and program.build.module
    ):
        program.place_variables()
    variables = (each.variable for each in program.variables.values() if each.variable)
    total = sum(each.ctype.size for each in variables if each.space is AddressSpace.GLOBAL)
    query.answer(
        {
            "CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE": as_size(total),
            "CL_PROGRAM_BUILD_STATUS": as_uint(program.status),
            "CL_PROGRAM_BUILD_OPTIONS": as_text(program.options),
            "CL_PROGRAM_BUILD_LOG": as_text(program.log),
            "CL_PROGRAM_BINARY_TYPE": as_uint(program.binary.type if program.binary else 0),
        }
    )
