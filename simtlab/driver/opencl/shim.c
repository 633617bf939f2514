/* The library that a host's ICD loader opens. Each slot of its table forwards the call. */
#include "../channel.c"

enum { GET_PLATFORM_IDS, GET_PLATFORM_INFO };

/* The dispatch table. Each entry takes the most arguments that any has; the surplus is ignored. */
#define ENTRY(slot)                                                                               \
    static word entry_##slot(word a, word b, word c, word d, word e, word f, word g, word h,      \
                             word i, word j, word k, word l, word m, word n) {                    \
        return forward((struct request){slot, {a, b, c, d, e, f, g, h, i, j, k, l, m, n}});       \
    }
#define ADDRESS(slot) (void *)entry_##slot,
#define SIXTEEN(DO, x)                                                                            \
    DO(x##0) DO(x##1) DO(x##2) DO(x##3) DO(x##4) DO(x##5) DO(x##6) DO(x##7)                       \
    DO(x##8) DO(x##9) DO(x##a) DO(x##b) DO(x##c) DO(x##d) DO(x##e) DO(x##f)
#define ALL_SLOTS(DO)                                                                             \
    SIXTEEN(DO, 0x0) SIXTEEN(DO, 0x1) SIXTEEN(DO, 0x2) SIXTEEN(DO, 0x3) SIXTEEN(DO, 0x4)          \
    SIXTEEN(DO, 0x5) SIXTEEN(DO, 0x6) SIXTEEN(DO, 0x7) SIXTEEN(DO, 0x8) SIXTEEN(DO, 0x9)          \
    SIXTEEN(DO, 0xa) SIXTEEN(DO, 0xb) SIXTEEN(DO, 0xc)
ALL_SLOTS(ENTRY)
static void *dispatch[] = {ALL_SLOTS(ADDRESS)};
static const word api_number = 0;
static void *const api_table = dispatch;

void *clGetExtensionFunctionAddress(const char *name) {
    if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return dispatch[GET_PLATFORM_IDS];
    if (!strcmp(name, "clGetPlatformInfo")) return dispatch[GET_PLATFORM_INFO];
    return NULL;
}
