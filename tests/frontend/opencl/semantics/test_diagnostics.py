"""What is refused, where and in which words, and what is let through. clang is the witness.

`@` marks the place that a diagnostic must point to. A case without a function of its own goes in
the body of a kernel, with the variables of PROLOGUE.
"""

import subprocess

import pytest

from simtlab import CompileError
from simtlab.frontend.opencl.pipeline import compile_source
from simtlab.ir.target import Target
from tests.support.outside import program_path

PROLOGUE = """typedef struct { int first, second; } pair;
kernel void test(global int *out, constant int *table, int n, float x, float4 v, int4 w, pair s) {
"""

SYNTAX = {
    "int a = 1@\nint b;": "expected ';' before 'int'",
    "n = (1 + 2@;": "expected ')' before ';'",
    "n = out[1@;": "expected ']' before ';'",
    "n = 1 + @;": "expected an expression before ';'",
    "if @n": "expected '(' before 'n'",
    "n = n ? 1 @;": "expected ':'",
    "@else n = 1;": "expected a statement before 'else'",
    "do n++; @until (n);": "expected 'while'",
    "int @half = n / 2;": "'half' is a keyword",
    "n = (@flaot)n;": "did you mean 'float'?",
    "struct box { int a; }; @box b;": "did you mean 'struct box'?",
    "struct box { int a; }@\nstatic void f() {}": "expected ';' after '}'",
    "void f() {\nvoid g() @{}": "is a '}' missing above?",
    "void f() {} @}": "closes nothing",
    "int @while;": "'while' is a keyword",
    "@flaot y = 1;": "unknown type name 'flaot'; did you mean 'float'?",
    "const @uitn y = 1;": "did you mean 'uint'?",
    "@retrun 1;": "did you mean 'return'?",
    "for (@itn i = 0;;);": "did you mean 'int'?",
    "void f(@__globl int *p) {}": "did you mean '__global'?",
    "@__kernal void f() {}": "did you mean '__kernel'?",
    "void f() { int a;@": "expected '}' at the end of the input",
    "struct { int @a : 3; } b;": "bit-fields",
    "void f(int a, ...@) {}": "variadic",
    "x = @1f;": "write 1.0f",
    "n = @09;": "not a valid number",
    '@_Static_assert(sizeof(s) == 4, "size");': 'fails "size"',
}

NAMES = {
    "int total; @totl = 1;": "undeclared identifier 'totl'; did you mean 'total'?",
    "@flaot *p;": "did you mean 'float'?",
    "n = @get_globl_id(0);": "did you mean 'get_global_id'?",
    "s.@secnod = 1;": "no member named 'secnod' in 'struct pair'; did you mean 'second'?",
    "(&s).@first = 1;": "did you mean '->'?",
    "int a; float @a;": "redefinition of 'a'",
    "int @n;": "redefinition of 'n'",
    "struct { int a; struct { int b; }; int @b; } c;": "duplicate member 'b'",
    "goto @nowhere;": "undeclared label",
    "a: @a: ;": "redefinition of label",
    "void f(int a); void @f(float a) {}": "conflicting types",
    "void f() {} void @f() {}": "redefinition of 'f'",
    "void f() {} void g() { @f; }": "can only be called",
    "@n(1);": "cannot be called",
}

TYPES = {
    "v = v @+ w;": "vectors of different types",
    "v @= w;": "use convert_float4()",
    "v = @(float4)w;": "cannot cast 'int4' to 'float4'",
    "w = w @* x;": "outranks",
    "w = w @+ 1u;": "outranks",
    "char2 c = (char2)1 @+ 1;": "outranks",
    "n @= w;": "cannot convert 'int4' to 'int'",
    "v = @(float4)(1, 2, 3);": "takes 4 components, not 3",
    "float4 u = @{1};": "takes 4 components, not 1",
    "v = (float4)(@w.xy, 1, 2);": "in a vector literal",
    "x = v.@s4;": "no component 's4'",
    "x = v.xy.@z;": "no component 'z'",
    "v.@xs0;": "no component",
    "v.@xyzwx;": "no vector has 5",
    "v.xx @= 1;": "names a component twice",
    "@&v.x;": "vector's component",
    "v@++;": "does not apply",
    "if (@w) n = 1;": "any() or all()",
    "v = v @? v : v;": "takes a condition of 'int4'",
    "(long4)1 @? v : v;": "takes a condition of 'int4'",
    "n = 1 @<< w;": "invalid operands",
    "x = x @% 2;": "invalid operands to '%' ('float' and 'int')",
    "x = @~x;": "invalid operand",
    "out = out @+ out;": "invalid operands",
    "s @== s;": "invalid operands",
    "n @= s;": "cannot convert",
    "x = @(float)out;": "cannot cast",
    "out[@x] = 1;": "index must be an integer",
    "@n[1] = 1;": "takes an index",
    "@*n = 1;": "needs a pointer",
    "n + 1 @= 2;": "not assignable",
    "const int c = 1; c @= 2;": "it is const",
    "const global int *p = out; p[0]@++;": "cannot assign to 'p[0]': it is const",
    "int a[2], b[2]; a @= b;": "its type is 'int[2]'",
    "struct unknown @u;": "incomplete type",
    "@sizeof(struct unknown);": "incomplete type",
    "int a[@n];": "no variable length arrays",
    "int a[@-1];": "negative",
    "int a[2] = {[@2] = 1};": "outside 'int[2]'",
    "int a[2] = @1;": "needs braces",
    "@short char c;": "not a type",
    "int (*f)@(int);": "no function types or pointers",
    "int a __attribute__((@aligned(3)));": "power of two",
}

ADDRESS_SPACES = {
    "int *p = @out;": "the address spaces differ",
    "@(local int *)out;": "changes the address space",
    "out @== table;": "invalid operands",
    "table[0] @= 1;": "in constant memory",
    "global int @a;": "global memory",
    "local int @a = 1;": "cannot have an initialiser",
    "if (n) { local int @a[4]; }": "outermost scope of a kernel",
    "void f() { local int @a; }": "outermost scope of a kernel",
    "static int @a;": "must be in the __constant address space",
    "const int @a = 1; void f() {}": "must be in the __constant address space",
    "constant int @a; void f() {}": "needs an initialiser",
    "constant int a = @n;": "known at compile time",
    "local @global int *p;": "only one address space",
    "void f(global int @a) {}": "a parameter is private",
    "kernel void f(int *@p) {}": "must be __global, __constant or __local",
    "kernel void f(global int *global *@p) {}": "points to a pointer needs OpenCL C 2.0",
    "kernel void f(size_t @a) {}": "cannot be 'size_t'",
    "kernel void f(bool @a) {}": "cannot be 'bool'",
    "void g(); kernel int @f() { return 1; }": "must return void",
    "kernel void f(read_only image2d_t i) { write_imagef(@i, (int2)0, (float4)0); }": "write_only",
}

CALLS_AND_STATEMENTS = {
    "@barrier();": "takes 1 argument, not 0",
    "@atomic_add((global float *)out, x);": "no matching function",
    "n = @min(n, 1u);": "is ambiguous",
    "x = @dot(v, w);": "no matching function for the call 'dot(float4, int4)'",
    "n = @as_int((short)n);": "sizes differ",
    "void f(int *p) {} void g(float x) { f(@x); }": "for argument 1 of 'f'",
    "@break;": "not inside a loop or switch",
    "switch (n) { default: @continue; }": "not inside a loop",
    "@case 1: ;": "not inside a switch",
    "switch (n) { case 1: @case 2 - 1: ; }": "duplicate 'case 1'",
    "switch (n) { case @n: ; }": "integer constant",
    "switch (@x) {}": "needs an integer",
    "@return 1;": "cannot return a value",
    "void g(); int f() { @return; }": "must return a value",
}

# clang's syntax check lets these through.
OURS_ALONE = {
    "n = n ?@: 1;": "not supported",
    "n = @L'a';": "wide literals, as with 'L', are not supported",
    "n = @__builtin_astype(1.0f, int);": "clang's '__builtin_astype' is not supported",
    "n = @__builtin_popcount(n);": "a built-in of C compilers, which is not supported",
    "switch (n) { case 1 @... 3: ; }": "ranges are not supported",
    "constant int a[1] = {1}, b = @a[1];": "known at compile time",
    "n = @99999999999999999999;": "too large",
    "goto @in; ({ in: 1; });": "statement expression",
    '@__asm__ volatile("nop");': "inline assembly",
    "#@pragma pack(3)": "takes ()",
    "void f(); kernel void k() { @f(); }": "'f' is called but never defined",
    "void g(); void f() { g(); } void g() { @f(); } kernel void k() { f(); }": "f -> g -> f",
    "extern constant int @c; kernel void k(global int *p) { *p = c; }": "never defined",
    '@printf("%d %d", n);': "takes 2 arguments, but there are 1",
    'printf("%d", @x);': "'%d' cannot print a value of 'float'",
    'printf("%v2f", @v);': "cannot print a value of 'float4'",
    'printf(@"%n", out);': "not a conversion",
    "@printf(out);": "must be a string in constant memory",
    "typedef int four __attribute__((@vector_size(16)));": "not supported",
    "kernel void k(int a) {} kernel void @__dma_preload_k(float a) {}": "same parameters",
}

WARNINGS = {
    "const global int *p = out; out @= p;": "discards qualifiers",
    "global float *p = @out;": "incompatible pointer types",
    "n @= out;": "without a cast",
    "int a[1] = {1, @2};": "excess elements",
    "int a __attribute__((@algined(4)));": "did you mean 'aligned'?",
    'printf("%d", @get_global_id(0));': "prints only 32 bits",
    'printf(@"%v4f", v);': "needs a length",
    '@printf("none", s);': "takes 0 arguments, but there are 1",
    "v = v @* 0.5;": "read as 'float'",
    "x = @fmax(x, 0.5);": "read as float",
    "x = @1e39f;": "too large",
}

REFUSED_BY_CLANG = SYNTAX | NAMES | TYPES | ADDRESS_SPACES | CALLS_AND_STATEMENTS


def program_and_place(case):
    is_whole = "void " in case
    marked = case if is_whole else f"{PROLOGUE}{case}\n}}"
    before = marked[: marked.index("@")].split("\n")
    return marked.replace("@", ""), (len(before), len(before[-1]) + 1)


@pytest.mark.parametrize(("case", "words"), (REFUSED_BY_CLANG | OURS_ALONE).items())
def test_error(case, words):
    source, place = program_and_place(case)
    with pytest.raises(CompileError) as caught:
        compile_source(source, "k.cl", "", Target())
    assert words in caught.value.message
    assert (caught.value.line, caught.value.column) == place
    assert "^" in caught.value.excerpt


@pytest.mark.parametrize(("case", "words"), WARNINGS.items())
def test_warning(case, words):
    source, (line, column) = program_and_place(case)
    module = compile_source(source, "k.cl", "", Target())
    [warning] = module.warnings
    assert warning.startswith(f"k.cl:{line}:{column}: warning: ")
    assert words in warning
    assert module.kernels["test"].blocks
    with pytest.raises(CompileError):
        compile_source(source, "k.cl", "-Werror", Target())


def test_clang_refuses_the_same(tmp_path):
    cases = {tmp_path / f"{number}.cl": case for number, case in enumerate(REFUSED_BY_CLANG)}
    for path, case in cases.items():
        path.write_text(program_and_place(case)[0])
    command = [program_path("clang"), "-cl-std=CL1.2", "-fsyntax-only", "-w", *cases]
    output = subprocess.run(command, capture_output=True, text=True).stderr
    refused = {line.split(":")[0] for line in output.splitlines() if "error: " in line}
    assert [case for path, case in cases.items() if str(path) not in refused] == []
