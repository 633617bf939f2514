// Each kernel states facts about OpenCL C. The host gets the count checked and the lines that fail.
#define FACTS(name) kernel void name(global int *report, global uchar *scratch)
#define CHECK(...) (report[0]++, (__VA_ARGS__) ? 0 : (report[++report[1] + 1] = __LINE__))
#define SAME(type, ...) CHECK(sizeof(__VA_ARGS__) == sizeof(type) && type_is_##type(__VA_ARGS__))

#define RECOGNISE(wanted, type) \
    int __attribute__((overloadable)) type_is_##wanted(type x) { return #wanted[0] == #type[0] \
        && sizeof(wanted) == sizeof(type); }
#define RECOGNISE_ALL(wanted) RECOGNISE(wanted, int) RECOGNISE(wanted, uint) \
    RECOGNISE(wanted, long) RECOGNISE(wanted, ulong) RECOGNISE(wanted, float) \
    RECOGNISE(wanted, double)
RECOGNISE_ALL(int)
RECOGNISE_ALL(uint)
RECOGNISE_ALL(long)
RECOGNISE_ALL(ulong)
RECOGNISE_ALL(float)
RECOGNISE_ALL(double)
