#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#include "check.h"

FACTS(literals)
{
    SAME(int, 2147483647);
    SAME(long, 2147483648);
    SAME(uint, 0x80000000);
    SAME(uint, 020000000000);
    SAME(ulong, 4294967296u);
    SAME(long, 1L);
    SAME(ulong, 0xffffffffffffffff);
    SAME(ulong, 1Lu);
    SAME(int, 'a');
    SAME(double, 1.0);
    SAME(float, 1e0f);
    CHECK(017 == 15 && 0x1F == 31 && 0b101 == 5);
    CHECK('\n' == 10 && '\x41' == 65 && '\101' == 65 && '\377' == -1 && '\'' == 39);
    CHECK(0x1.8p1f == 3 && 0x.8p0 == .5 && 1.e2 == 100 && 09.5 == 9.5);
    CHECK(as_uint(7.038531e-26f) == 0x15ae43fd); // Rounding to double first gives the next one.
    CHECK(as_uint(1.00000005960464477539062500000000001f) == 0x3f800001);
    CHECK(as_uint(1.000000059604644775390625f) == 0x3f800000);
    CHECK(true == 1 && false == 0 && sizeof("ab" "c") == 4 && "abc"[1] == 'b');
    CHECK(INFINITY > FLT_MAX && NAN != NAN);
}

FACTS(conversions)
{
    char c = -1;
    uchar byte = 200;
    short s = -2;
    uint u = 1;
    int minus = -1;
    long l = -1;
    float f = 2.75f;
    SAME(int, c + byte);
    SAME(int, -byte);
    SAME(uint, u + minus);
    SAME(long, u + l);
    SAME(float, l + f);
    SAME(double, f * 2.0);
    SAME(int, byte << l);
    SAME(int, u ? c : byte);
    CHECK(byte + byte == 400 && ~byte == -201);
    CHECK(!(minus < u) && l < u);
    CHECK((uint)c == 0xffffffff && (ulong)s == ULONG_MAX - 1 && (long)(uint)minus == 0xffffffff);
    CHECK((int)f == 2 && (int)-f == -2 && (char)byte == -56);
    CHECK((float)(uint)minus == 4294967296.0f);
    bool b = 0.25f;
    CHECK(b == 1);
    b = 256;
    CHECK(b == 1);
    b += 1;
    CHECK(b == 1);
    b = -0.0f;
    CHECK(!b);
}

FACTS(operators)
{
    int a = -7, two = 2, many = 33;
    uint u = 0xfffffff9;
    float nan = NAN, zero = 0;
    CHECK(a / two == -3 && a % two == -1 && -7 / 2 == -3 && -7 % 2 == -1);
    CHECK(u / two == 0x7ffffffc && u % two == 1);
    CHECK(a >> 1 == -4 && u >> 28 == 15 && two << many == 4 && (long)two << many == 1L << 34);
    CHECK(1 + two * 3 - 4 / two == 5 && 10 - two - 3 == 5 && (1 | two & 3 ^ 4) == 7);
    CHECK((1 << two + 1) == 8 && (3 > two > 1) == 0 && (two == 2 != 0) == 1);
    CHECK(!(nan < 1) && !(nan >= 1) && nan != nan && !!nan && !nan == 0);
    CHECK(as_uint(-zero) == 0x80000000 && -a == 7 && +a == -7);
    CHECK((two && a) == 1 && (zero || a) == 1 && (zero && a) == 0 && (0.5f && two) == 1);
    CHECK((a < 0 ? two : 1.5f) == 2.0f && (a > 0 ? 1 : a < -7 ? 2 : 3) == 3);
    CHECK((a, two) == 2);
}

int count(int *calls, int result) { ++*calls; return result; }
int pair(int a, int b) { a *= 10; return a + b; }

FACTS(side_effects)
{
    int x = 5, y, calls = 0;
    CHECK(x++ == 5 && x == 6 && ++x == 7 && x-- == 7 && --x == 5);
    y = x++ + pair(1, 2);
    CHECK(y == 17 && x == 6);
    CHECK(pair(x, y = 3) == 63 && x == 6 && y == 3);
    CHECK(pair(pair(1, 2), pair(3, 4)) == 154);
    CHECK((0 && count(&calls, 1)) == 0 && (x || count(&calls, 1)) && calls == 0);
    CHECK((count(&calls, 0) || count(&calls, 2)) == 1 && calls == 2);
    CHECK((x ? count(&calls, 8) : count(&calls, 9)) == 8 && calls == 3);
    CHECK(sizeof(x++) == 4 && x == 6);
    x > 0 && (y = 9);
    x < 0 ? (void)count(&calls, 0) : (void)0;
    CHECK(y == 9 && calls == 3);

    uchar byte = 250;
    CHECK((byte += 10) == 4 && byte == 4);
    byte -= 5;
    byte /= -1;
    CHECK(byte == 1);
    x = 7;
    x *= 0.5f;
    CHECK(x == 3);
    CHECK((x = y = byte = 257) == 1);
    int cells[3] = {1, 2, 3}, i = 0;
    cells[i++] += 10;
    CHECK(i == 1 && cells[0] == 11 && cells[i]++ == 2 && cells[1] == 3);
    float f = 0.5f;
    CHECK(f++ == 0.5f && f == 1.5f);
    CHECK(({ int t = x; t += 2; t; }) * ({ int t = 5; t; }) == 15);
}
