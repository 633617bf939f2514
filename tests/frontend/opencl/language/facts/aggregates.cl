#include "check.h"

#define OFFSET(type, member) __builtin_offsetof(type, member)

typedef struct { char tag; int value; short tail; } padded;
typedef struct __attribute__((packed)) { char tag; int value; } packed_before;
typedef struct { char tag; long value; } __attribute__((packed)) packed_after;
struct mixed { char a; int b __attribute__((packed)); char c __attribute__((aligned(16))); };
struct nested { int first; struct { short x, y; }; union { float real; uint bits; }; int list[3]; };
struct link { int value; struct link *next; };
typedef struct { int cells[100]; char last; } large;
typedef struct { int x, y; } point;
enum colour { RED, GREEN = 5, BLUE, DEEP = BLUE * 2 };
enum __attribute__((packed)) small { LOW, HIGH = 255 };
#pragma pack(push, 2)
struct squeezed { char tag; int value; };
#pragma pack(pop)
_Static_assert(sizeof(struct { char tag; int value; }) == 8, "the pragma has ended");

FACTS(layout)
{
    CHECK(sizeof(enum small) == 1 && sizeof(struct squeezed) == 6);
    CHECK(sizeof(padded) == 12 && OFFSET(padded, tail) == 8 && __alignof__(padded) == 4);
    CHECK(sizeof(packed_before) == 5 && sizeof(packed_after) == 9);
    CHECK(OFFSET(struct mixed, b) == 1 && OFFSET(struct mixed, c) == 16);
    CHECK(sizeof(struct mixed) == 32 && sizeof(struct { char c; float3 v; }) == 32);
    CHECK(sizeof(union { char c[5]; int i; }) == 8 && sizeof(int[2][3]) == 24);
    CHECK(OFFSET(struct nested, y) == 6 && OFFSET(struct nested, list[2]) == 20);
    CHECK((size_t)&((padded *)0)->value == 4);
    CHECK(sizeof(int (*)[3]) == sizeof(void *) && sizeof(int *[3]) == 3 * sizeof(void *));
    CHECK(BLUE == 6 && DEEP == 12 && sizeof(enum colour) == 4);
    global packed_before *p = (global packed_before *)scratch;
    p[1].value = 0x01020304;
    CHECK(scratch[6] == 4 && scratch[9] == 1 && p[1].value == 0x01020304);
}

FACTS(initialisers)
{
    int n = 7;
    int some[5] = {1, n};
    CHECK(some[1] == 7 && some[4] == 0);
    int grid[][3] = {1, 2, 3, {4}, 5};
    CHECK(sizeof grid == 36 && grid[1][0] == 4 && grid[1][2] == 0 && grid[2][0] == 5);
    int sparse[] = {[4] = 1, 2, [1] = 3, 4};
    CHECK(sizeof sparse == 24 && sparse[5] == 2 && sparse[2] == 4 && sparse[3] == 0);
    struct nested s = {.y = 2, 1.0f, 8, .list[2] = 9};
    CHECK(s.first == 0 && s.y == 2 && s.bits == 0x3f800000 && s.list[0] == 8 && s.list[2] == 9);
    point p = {.y = 1}, line[] = {p, 3, 4, [0].x = 5, [2] = {6, 7}, [2] = {8}};
    CHECK(line[0].x == 5 && line[1].y == 4 && line[2].x == 8 && line[2].y == 0);
    union { uchar bytes[4]; uint word; } u = {{1, 2}}, w = {.word = 0x0300};
    CHECK(u.word == 0x0201 && w.bytes[1] == 3);
    char text[] = "hi", room[5] = {"hi"}, exact[2] = "hi", rows[2][3] = {"a", "bc"};
    CHECK(sizeof text == 3 && room[4] == 0 && exact[1] == 'i' && rows[1][1] == 'c');
    float2 pairs[3] = {1, {2, 3}};
    CHECK(pairs[0].y == 1 && pairs[1].y == 3 && pairs[2].x == 0);
    int braced = {3};
    large zeros = {{[50] = 1}};
    CHECK(braced == 3 && zeros.cells[49] + zeros.cells[50] + zeros.cells[99] + zeros.last == 1);
    for (int i = 0; i < 2; i++) {
        int again[2] = {i};
        CHECK(again[0] == i && again[1] == 0);
        again[1] = 5;
    }
    CHECK(((int[]){4, 5, n})[2] == 7 && (point){1, n}.y == 7);
    p = (point){p.y, p.x};
    CHECK(p.x == 1 && p.y == 0);
}

constant int primes[] = {2, 3, 5, 7};
constant int count = sizeof primes / sizeof *primes;
constant float4 weights = (float4)(1, 2, 3, 4) * 0.5f;
constant point corners[2] = {{1, 2}, [1].y = count};
constant char *constant names[] = {"zero", "one", 0};
constant int *constant third = &primes[1] + 1;
struct ring { int value; constant struct ring *next; };
constant struct ring rings[2] = {{1, &rings[1]}, {2, rings}};

FACTS(constants)
{
    constant short table[2][2] = {{1, 2}, {3, -4}};
    const int length = 2 + count;
    int sized[length];
    int one = 1;
    CHECK(sizeof sized == 24 && primes[count - one] == 7 && table[one][one] == -4);
    CHECK(weights.w == 2 && corners[one].y == 4 && corners[one].x == 0);
    CHECK(names[one][2] == 'e' && !names[2] && *third == 5 && third - primes == 2);
    CHECK(rings[0].next->value == 2 && rings[0].next->next->value == 1);
}

point swap(point p) { int x = p.x; p.x = p.y; p.y = x; return p; }
point add(point a, point b) { return (point){a.x + b.x, a.y + b.y}; }
large bump(large l) { l.cells[99]++; l.last++; return l; }

FACTS(copies)
{
    point a = {1, 2}, b, c;
    c = b = swap(a);
    CHECK(a.x == 1 && b.x == 2 && c.y == 1);
    CHECK(add(a, add(a, swap(a))).x == 4 && add(swap(a), swap(b)).y == 3);
    a = swap(a);
    CHECK(a.x == 2 && a.y == 1 && (a.x > 1 ? swap(a) : a).x == 1);
    large big = {{0}, 'a'};
    global large *far = (global large *)scratch;
    *far = bump(bump(big));
    CHECK(far->cells[99] == 2 && far->last == 'c' && big.last == 'a' && bump(*far).cells[99] == 3);
    padded partly, whole;
    partly.value = 3;
    whole = partly;
    CHECK(whole.value == 3);
}

int total(int rows[][2], int n) { return n ? rows[n - 1][0] + **rows : 0; }
void redirect(int **pointer, int *to) { *pointer = to; }

FACTS(pointers)
{
    int a[4] = {10, 20, 30, 40}, *p = a + 3, grid[2][2] = {1, 2, 3, 4};
    uint one = 1;
    CHECK(p[-1] == 30 && *(p - one) == 30 && 2[a] == 30 && *(1 + a) == 20);
    CHECK(p - a == 3 && a - p == -3 && p > a && p != 0 && &a[3] == p && &*p == p);
    CHECK(*p-- == 40 && *--p == 20);
    p += 2;
    CHECK(*p == 40 && (char *)p - (char *)a == 12 && *(int *)((size_t)p - 4) == 30);
    redirect(&p, a);
    CHECK(*p == 10 && total(grid, 2) == 4 && (*(grid + 1))[1] == 4 && sizeof *grid == 8);
    struct link last = {2, 0}, first = {1, &last};
    int sum = 0;
    for (struct link *each = &first; each; each = each->next)
        sum += each->value;
    CHECK(sum == 3 && (sum ? 0 : p) == 0);
    padded row[3];
    CHECK(&row[2] - row == 2);
    local int shared[2];
    local void *untyped = shared;
    ((local int *)untyped)[1] = 6;
    CHECK(shared[1] == 6);
}
