#include "check.h"

int classify(int n)
{
    int result = 0;
    switch (n) {
        int unreached;
    case 1:
    case 2: result += 1;
    default: result += 10;
    case 'a': result += 100; break;
    case -1: { unreached = 7; return unreached; }
    }
    return result;
}

int duff(int n)
{
    int steps = 0, rounds = (n + 2) / 3;
    switch (n % 3) {
    case 0: do { steps++;
    case 2:      steps++;
    case 1:      steps++;
            } while (--rounds > 0);
    }
    return steps;
}

int collatz(int n)
{
    int steps = 0;
    goto test;
odd:
    n = 3 * n + 1;
    steps++;
even:
    n /= 2;
    steps++;
test:
    if (n == 1) goto done;
    if (n % 2) goto odd;
    goto even;
done:
    return steps;
}

FACTS(jumps)
{
    CHECK(classify(2) == 111 && classify(9) == 110 && classify('a') == 100 && classify(-1) == 7);
    CHECK(duff(1) == 1 && duff(5) == 5 && duff(9) == 9);
    CHECK(collatz(1) == 0 && collatz(27) == 111);
    int found = 0;
    for (int i = 1; i < 9; i++)
        for (int j = 1; j < 9; j++)
            if (i * j == 21) { found = 10 * i + j; goto out; }
out:
    CHECK(found == 37);
}

FACTS(loops)
{
    int sum = 0, i = 0;
    #pragma unroll 2
    for (int i = 0, j = 9; i < j; i++, j--) {
        switch (i) { case 1: continue; case 2: break; }
        sum += j;
    }
    CHECK(sum == 27 && i == 0);
    do { if (++i == 2) continue; sum++; } while (i < 4 && classify(i));
    CHECK(sum == 30);
    __attribute__((opencl_unroll_hint)) while (1)
        if (--i == 0) break;
    for (;;) { do break; while (1); if (i++) break; }
    CHECK(i == 2);
    if (i == 0) if (sum) i = 5; else i = 6;
    if (i == 1) i = 7; else if (i == 2) i = 8; else i = 9;
    CHECK(i == 8);
}

typedef int T;
int shadowed(int T) { return T * 2; }
int later(int);
static void inline nothing(void) { return; }
float __attribute__((overloadable)) which(float x) { return 1; }
float __attribute__((overloadable)) which(int x) { return 2; }
float __attribute__((overloadable)) which(int2 x) { return 3; }
float __attribute__((overloadable)) which(global uchar *p) { return 4; }
float __attribute__((overloadable)) which(const global uchar *p) { return 5; }
kernel void callee(global int *report, global uchar *scratch) { CHECK(!*scratch); *scratch = 9; }

FACTS(scopes)
{
    T x = 3;
    { T T = 4; x = T * x; }
    T y = x;
    for (int T = 0; T < 1; T++) y += T + 1;
    T z = y;
    { enum { T = 2 }; z = T * z; }
    { typedef char T; CHECK(sizeof(T) == 1); }
    struct { T T; } s = {shadowed(z)};
    CHECK(s.T == 52 && sizeof(T) == 4);
    struct tag { int a; };
    { struct tag { char a; }; CHECK(sizeof(struct tag) == 1); }
    __typeof__(s.T) copy = later(1);
    nothing();
    CHECK(copy == 2 && sizeof(struct tag) == 4);
    CHECK(which(1.0f) == 1 && which((char)1) == 2 && which((int2)1) == 3);
    CHECK(which(scratch) == 4 && which((const global uchar *)scratch) == 5);
    callee(report, scratch);
    CHECK(*scratch == 9);
    goto T;
    copy = 0;
T:  // Labels have a name space of their own.
    CHECK(copy == 2);
#if defined(__has_builtin) && __has_builtin(__builtin_no_such) || __has_feature(no_such)
    CHECK(false);
#endif
}

int later(int n) { return n + 1; }
