// The math functions that take more than an instruction or two (OpenCL 1.2, 6.12.2), with the
// edge values of section 7.5. Many work in double and round once, which leaves half and float
// almost correctly rounded and spares them special cases for subnormal numbers.

gentype acospi(gentype x) {
    return convert_gentype(acos(convert_doublen(x)) / M_PI);
}

gentype asinpi(gentype x) {
    return convert_gentype(asin(convert_doublen(x)) / M_PI);
}

gentype atanpi(gentype x) {
    return convert_gentype(atan(convert_doublen(x)) / M_PI);
}

gentype atan2pi(gentype y, gentype x) {
    return convert_gentype(atan2(convert_doublen(y), convert_doublen(x)) / M_PI);
}

// The angle in [-1, 1] that is a whole number of turns from x. It is exact, unlike pi * x.
FOR_TYPES(double)
doublen __simtlab_half_turns(doublen x) {
    return x - 2 * rint(x * 0.5f);
}

gentype sinpi(gentype x) {
    doublen wide = convert_doublen(x);
    doublen angle = __simtlab_half_turns(wide);
    doublen magnitude = sin(M_PI * fmin(fabs(angle), 1 - fabs(angle)));
    return convert_gentype(copysign(magnitude, IF(magnitude == 0, wide, angle)));
}

gentype cospi(gentype x) {
    return convert_gentype(sin(M_PI * (0.5f - fabs(__simtlab_half_turns(convert_doublen(x))))));
}

// The signs of the two zeros give every edge value.
gentype tanpi(gentype x) {
    doublen wide = convert_doublen(x);
    return convert_gentype(sinpi(wide) / cospi(wide));
}

gentype sincos(gentype x, anyspace gentype *cosine) {
    *cosine = cos(x);
    return sin(x);
}

gentype fract(gentype x, anyspace gentype *whole) {
    gentype below = floor(x);
    *whole = below;
    gentype fraction = fmin(x - below, (sgentype)1 - GEN_EPSILON / (sgentype)2);
    return IF(isnan(x), x, IF(isinf(x) | (x == 0), copysign((gentype)0, x), fraction));
}

gentype modf(gentype x, anyspace gentype *whole) {
    gentype truncated = trunc(x);
    *whole = truncated;
    return copysign(IF(isinf(x), (gentype)0, x - truncated), x);
}

// Saturation turns logb's infinities into FP_ILOGB0 and INT_MAX.
intn ilogb(gentype x) {
    return IF(isnan(x), (intn)FP_ILOGBNAN, convert_intn_sat(logb(x)));
}

// 2 to the power k, for k from -1022 to 1023
FOR_TYPES(int)
doublen __simtlab_power_of_two(intn k) {
    return as_doublen(convert_longn(k + 1023) << 52);
}

// x * 2^k for k up to twice a double's exponent range, in two steps that each stay within it
FOR_TYPES(double)
doublen __simtlab_scale(doublen x, intn k) {
    return x * __simtlab_power_of_two(k >> 1) * __simtlab_power_of_two(k - (k >> 1));
}

// What frexp gives for the exponent
intn __simtlab_exponent(gentype x) {
    return IF(isfinite(x) & (x != 0), convert_intn(logb(x)) + 1, (intn)0);
}

gentype frexp(gentype x, anyspace intn *exponent) {
    intn own = __simtlab_exponent(x);
    *exponent = own;
    return convert_gentype(__simtlab_scale(convert_doublen(x), -own));
}

FOR_TYPES(half, float)
gentype ldexp(gentype x, intn k) {
    return convert_gentype(convert_doublen(x) * __simtlab_power_of_two(clamp(k, -400, 400)));
}

// Scaling the significand, not x, leaves only the last multiplication to round.
FOR_TYPES(double)
doublen ldexp(doublen x, intn k) {
    intn own = __simtlab_exponent(x);
    intn total = clamp(add_sat(own, k), -1100, 1100);
    return __simtlab_scale(__simtlab_scale(x, -own), total);
}

FOR_WIDTHS(2, 3, 4, 8, 16)
gentype ldexp(gentype x, int k) {
    return ldexp(x, (intn)k);
}

// Gamma is negative between each odd negative number and the next. At a pole the sign is 0.
gentype lgamma_r(gentype x, anyspace intn *sign) {
    gentype below = floor(x);
    gentype halved = below / (sgentype)2;
    intn away_from_poles = IF((x < 0) & (halved != floor(halved)), (intn)(-1), (intn)1);
    *sign = IF((x <= 0) & (x == below), (intn)0, away_from_poles);
    return lgamma(x);
}

gentype maxmag(gentype x, gentype y) {
    return IF(fabs(x) > fabs(y), x, IF(fabs(y) > fabs(x), y, fmax(x, y)));
}

gentype minmag(gentype x, gentype y) {
    return IF(fabs(x) < fabs(y), x, IF(fabs(y) < fabs(x), y, fmin(x, y)));
}

// The code fills the significand below the bit that marks a NaN as quiet.
gentype nan(ugentype code) {
    ugentype payload = (ugentype)((1UL << (GEN_MANT_DIG - 2)) - 1);
    ugentype quiet_nan = (ugentype)((1UL << (8 * sizeof(sgentype) - 1)) - 1) - payload;
    return as_gentype((ugentype)(quiet_nan | (code & payload)));
}

// A float's bits, read as an integer, count its steps away from zero.
gentype nextafter(gentype x, gentype y) {
    igentype step = IF((x < y) == (x > 0), (igentype)1, (igentype)(-1));
    gentype next = as_gentype((igentype)(as_igentype(x) + step));
    gentype smallest = copysign(as_gentype((igentype)1), y);
    return IF(isunordered(x, y), x + y, IF(x == y, y, IF(x == 0, smallest, next)));
}

// Only a double holds every int, and so knows whether a large one is odd.
gentype pown(gentype x, intn n) {
    return convert_gentype(pow(convert_doublen(x), convert_doublen(n)));
}

// exp(y * log(x)), which has no value wherever that product has none
gentype powr(gentype x, gentype y) {
    truth is_undefined = (x < 0) | isunordered(x, y) | ((x == 1) & isinf(y))
        | ((y == 0) & ((x == 0) | isinf(x)));
    return IF(is_undefined, (gentype)NAN, pow(fabs(x), y));
}

FOR_TYPES(float)
gentype half_powr(gentype x, gentype y) {
    return powr(x, y);
}

gentype rootn(gentype x, intn n) {
    doublen wide = convert_doublen(x), degree = convert_doublen(n);
    doublen power = 1 / degree;
    doublen root = pow(fabs(wide), power);
    // The rounding of 1 / n grows by a factor of log(x), which a double result would show.
    doublen correction = fma(-power, degree, (doublen)1) * power * log(fabs(wide));
    root *= IF(isfinite(correction), 1 + correction, (doublen)1);
    doublen even_root = IF((wide < 0) | (degree == 0), (doublen)NAN, root);
    return convert_gentype(IF((n & 1) != 0, copysign(root, wide), even_root));
}

// The quotient may be vast, but only its low seven bits are wanted.
gentype remquo(gentype x, gentype y, anyspace intn *quotient) {
    doublen divisor = fabs(convert_doublen(y));
    doublen dividend = fmod(fabs(convert_doublen(x)), 128 * divisor);
    intn low_bits = convert_intn_rte(dividend / divisor - remainder(dividend, divisor) / divisor);
    low_bits &= 127;
    *quotient = IF(signbit(x) != signbit(y), -low_bits, low_bits);
    return remainder(x, y);
}
