// Every kernel here runs twice: as written, and as its corrected twin, with FIXED set to 1.
// See test_kernels.py for the launch, the arguments and the `expect` comments.
#if FIXED
#define FIX(...) __VA_ARGS__
#define EITHER(wrong, right) (right)
#else
#define FIX(...)
#define EITHER(wrong, right) (wrong)
#endif

#define N 64
#define GROUPS 3
#define L ((int)get_local_id(0))
#define G ((int)get_global_id(0))
#define GROUP ((int)get_group_id(0))
#define LOCAL CLK_LOCAL_MEM_FENCE
#define GLOBAL CLK_GLOBAL_MEM_FENCE
