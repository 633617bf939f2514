#include "check.h"

#define EQUAL(a, b) CHECK(all((a) == (b)))
typedef int triple __attribute__((ext_vector_type(3)));

FACTS(literals)
{
    int one = 1;
    int2 low = (int2)(one, 2);
    EQUAL((int4)(low, 3, 4.5f), ((int4){1, 2, 3, 4}));
    EQUAL((int4)(0, low, 0), (int4)(0, 1, 2, 0));
    EQUAL((float2)(one), (float2)(1.0f, 1.0f));
    EQUAL((int2)((one, 5)), (int2)(5, 5));
    EQUAL((int2)one, (int2)(1, 1));
    EQUAL((int2)(one + 1) * 3, (int2)(6, 6));
    EQUAL((int4)(one, 2, 3, 4).wx, (int2)(4, 1));
    EQUAL((int2)true, (int2)(-1, -1));
    CHECK((float4)(one).z == 1 && (int)(low).y == 2);
    int4 braces = {low, 7, 8}, filled = 9;
    CHECK(braces.w == 8 && filled.z == 9);
    CHECK(sizeof(triple) == 16 && vec_step(triple) == 4 && vec_step(low) == 2 && vec_step(one) == 1);
    CHECK(__alignof__(float8) == 32 && sizeof(char3) == 4 && sizeof(braces.xyz) == 16);
}

FACTS(swizzles)
{
    int8 v = (int8)(0, 1, 2, 3, 4, 5, 6, 7);
    EQUAL(v.hi, (int4)(4, 5, 6, 7));
    EQUAL(v.odd.lo, (int2)(1, 3));
    EQUAL(v.s0246, v.even);
    EQUAL(v.S770, (int3)(7, 7, 0));
    EQUAL((v + 1).lo.yx, (int2)(2, 1));
    int2 w = (int2)(1, 2);
    w = w.yx;
    EQUAL(w, (int2)(2, 1));
    w.yx = w;
    EQUAL(w, (int2)(1, 2));
    v.hi.odd = w;
    v.s10 += w;
    v.s2++;
    EQUAL(v, (int8)(2, 2, 3, 3, 4, 1, 6, 2));
    v.lo = 0;
    CHECK(v.s3 == 0 && v.s4 == 4);
    int3 t = (int3)(1, 2, 3);
    t.hi = (int2)(8, 9);
    EQUAL(t, (int3)(1, 2, 8));
    CHECK(t.hi.x == 8 && t.even.y == 8);
}

FACTS(subscripts)
{
    int4 v = 0;
    for (int i = 0; i < 4; i++)
        v[i] = i * i;
    v[v[1]] += 10;
    EQUAL(v, (int4)(0, 11, 4, 9));
    int two = 2;
    CHECK((v * 2)[two] == 8 && v[3] == 9 && v.wzyx[two] == 11);
}

FACTS(in_memory)
{
    global int4 *p = (global int4 *)scratch;
    p[0] = (int4)(1, 2, 3, 4);
    p[0].zx = (int2)(30, 10);
    p->y *= 10;
    EQUAL(*p, (int4)(10, 20, 30, 4));
    EQUAL(p->wwyx, (int4)(4, 4, 20, 10));
    p->yzw = p->xyz;
    int three = 3;
    p[0][three] += 1;
    EQUAL(*p, (int4)(10, 10, 20, 31));
    float4 own = (float4)(1, 2, 3, 4);
    ((float *)&own)[2] = 7;
    EQUAL(own, (float4)(1, 2, 7, 4));
}

FACTS(operators)
{
    int4 a = (int4)(1, -2, 0, 4), b = (int4)(1, 2, 3, 0);
    float2 f = (float2)(0.5f, 0);
    uchar2 bytes = (uchar2)(200, 1);
    EQUAL(a < b, (int4)(0, -1, -1, 0));
    EQUAL(a && b, (int4)(-1, -1, 0, 0));
    EQUAL(a || 0, (int4)(-1, -1, 0, -1));
    EQUAL(!a, (int4)(0, 0, -1, 0));
    EQUAL(!f, (int2)(0, -1));
    EQUAL(a ? b : 9, (int4)(9, 2, 9, 9));
    EQUAL(f > 0 ? 1.5f : f - 1, (float2)(1.5f, -1));
    EQUAL(f > 0 ? 1 : 2, (int2)(1, 2));
    EQUAL(a.x ? a : b, a);
    EQUAL(a.z ? f : 3, (float2)(3, 3));
    EQUAL(bytes + bytes, (uchar2)(144, 2));
    EQUAL(bytes << 9, (uchar2)(144, 2));
    EQUAL(a >> (uint4)(0, 1, 2, 33), (int4)(1, -1, 0, 2));
    EQUAL(10 - a, (int4)(9, 12, 10, 6));
    EQUAL(~a, -a - 1);
    CHECK(sizeof(bytes == bytes) == 2 && (bytes == bytes).x == -1);
    bytes++;
    EQUAL(bytes, (uchar2)(201, 2));
}
