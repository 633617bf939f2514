#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include "probe.h"

__device__ int integers[8] = {0, 1, -1, 31, 32, 40, -2147483647, 0x12345678};
__device__ float floats[8] = {0.0f, -0.5f, 1.5f, 2.5f, -3.75f, 0.1f, 65519.0f, 3e9f};

// For functions whose last bits are not specified
__device__ int rough(double x) { return x != x ? -1 : fabs(x) > 1e4 ? -2 : (int)rint(x * 200); }

__global__ void probe() {
    int slot = 0, i = integers[threadIdx.x], j = integers[7 - threadIdx.x];
    unsigned u = i, count = i & 127;
    float x = floats[threadIdx.x], y = floats[(threadIdx.x + 3) % 8], small = fminf(x, 4.0f);
    KEEP(sizeof(int3) + 256 * alignof(int3)), KEEP(alignof(float4) + 256 * alignof(short2)), KEEP(alignof(double2));
    KEEP(5u << count), KEEP(0x80000000u >> count), KEEP(-64 >> count), KEEP(5ull << count);
    KEEP(__popc(u)), KEEP(__clz(i)), KEEP(__ffs(i)), KEEP(__brev(u)), KEEP(__clzll(i)), KEEP(__ffsll(i)), KEEP(__brevll(u));
    KEEP(__mul24(i, j)), KEEP(__umul24(u, j)), KEEP(__mulhi(i, j)), KEEP(__umulhi(u, j)), KEEP(__umul64hi(i, j));
    KEEP(__sad(i, 5, 1)), KEEP(__usad(u, 5, 1)), KEEP(__hadd(i, j)), KEEP(__rhadd(i, j));
    KEEP(__byte_perm(u, j, 0x5140)), KEEP(__funnelshift_l(u, j, count)), KEEP(__funnelshift_rc(u, j, count));
    KEEP(__dp4a(i, j, 3)), KEEP(__dp4a(u, (unsigned)j, 3u));
    KEEP(min(i, j)), KEEP(max(u, 7u)), KEEP(min(i, 7u)), KEEP(abs(i)), KEEP(max(x, y)), KEEP(min(x, 0.25));
    KEEP((int)x), KEEP((unsigned)x), KEEP(__float2int_rn(x)), KEEP(__float2int_rd(x)), KEEP(__float2uint_ru(x));
    KEEP(__int2float_rz(i)), KEEP(__int2float_ru(i)), KEEP(__float_as_int(x)), KEEP(__double2float_rd(x * 0.1));
    KEEP(__double2hiint(x)), KEEP(__hiloint2double(i, j)), KEEP(lroundf(small)), KEEP(llrintf(x));
    KEEP(x * y + 0.3f), KEEP(__fadd_rn(__fmul_rn(x, y), 0.3f)), KEEP(fmaf(x, y, x)), KEEP(x / 3), KEEP(sqrtf(fabsf(x)));
    KEEP(roundf(x)), KEEP(rintf(x)), KEEP(floor(x)), KEEP(__saturatef(x)), KEEP(copysignf(x, y)), KEEP(fmodf(x, 2));
    KEEP(ldexpf(x, 3)), KEEP(fdimf(x, y)), KEEP(nextafterf(x, y)), KEEP(isnan(x / x) + 2 * isinf(1 / x) + 4 * signbit(x));
    int exponent;
    float whole, sine, cosine;
    KEEP(frexpf(x, &exponent)), KEEP(exponent), KEEP(modff(x, &whole)), KEEP(whole);
    sincosf(small, &sine, &cosine);
    KEEP(rough(sine)), KEEP(rough(cosine)), KEEP(rough(__expf(small))), KEEP(rough(__logf(x))), KEEP(rough(rsqrtf(x)));
    KEEP(rough(pow(small, 2))), KEEP(rough(std::exp(small))), KEEP(rough(sqrt((double)i))), KEEP(rough(tanhf(x)));
    KEEP(rough(erff(x))), KEEP(rough(normcdff(x))), KEEP(rough(sinpif(small))), KEEP(rough(__fdividef(x, 7)));
    KEEP(rough(atan2f(x, y))), KEEP(rough(norm3df(small, 1, 2))), KEEP(rough(exp10f(small - 3))), KEEP(rough(cbrt(x)));

    half h = __float2half(x), k = small;
    half2 pair = __floats2half2_rn(small, 0.3f);
    KEEP(h), KEEP(__float2half_rz(x)), KEEP(__half2float(h)), KEEP(h + k), KEEP(__hmul(k, k)), KEEP(__hfma(k, k, k));
    KEEP(k / half(3)), KEEP(-k), KEEP(h > k), KEEP(__hmax(h, k)), KEEP(__half2int_rn(k)), KEEP(__int2half_rn(i)), KEEP(__habs(k));
    KEEP(pair * pair), KEEP(__hfma2(pair, pair, pair)), KEEP(__lowhigh2highlow(pair)), KEEP(__half22float2(pair));
    KEEP(__hgt2(pair, __float2half2_rn(0.2f))), KEEP(__high2float(pair)), KEEP(pair.x), KEEP(rough(__half2float(hsqrt(k))));
    __nv_bfloat16 b = __float2bfloat16(x), c = __float2bfloat16(0.3f);
    __nv_bfloat162 both = __floats2bfloat162_rn(x, y);
    KEEP(b), KEEP(__bfloat162float(b)), KEEP(b + c), KEEP(b * c), KEEP(__hfma(b, c, c)), KEEP(b < c), KEEP(__hadd2(both, both));
}

int main() {
    probe<<<1, 8>>>();
    show(8);
    printf("%g %g\n", __half2float(__float2half(0.1f)), __bfloat162float(__float2bfloat16(0.1f)));
}
