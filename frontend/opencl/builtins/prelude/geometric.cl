// The geometric functions that must not overflow or underflow on the way (OpenCL 1.2, 6.12.5).
// As in a device's library, a branch keeps the rescaling off the everyday path.

// A power of two that brings the sum of a vector's squares back into the normal range.
float __simtlab_rescale(float square) {
    return IF(square < 1, 0x1p86f, 0x1p-86f);
}

double __simtlab_rescale(double square) {
    return IF(square < 1, 0x1p563, 0x1p-563);
}

FOR_WIDTHS(1)
gentype length(gentype p) {
    return fabs(p);
}

FOR_TYPES(float, double) FOR_WIDTHS(2, 3, 4)
sgentype length(gentype p) {
    sgentype square = dot(p, p);
    if (isnormal(square))
        return sqrt(square);
    sgentype scale = __simtlab_rescale(square);
    gentype scaled = p * scale;
    return sqrt(dot(scaled, scaled)) / scale;
}

FOR_TYPES(half) FOR_WIDTHS(2, 3, 4)
half length(halfn p) {
    return convert_half(fast_length(convert_floatn(p)));
}

FOR_WIDTHS(1, 2, 3, 4)
sgentype distance(gentype p, gentype q) {
    return length(p - q);
}

// Infinite components share the whole length between them (7.5.1), and a zero vector stays.
FOR_TYPES(float, double) FOR_WIDTHS(1, 2, 3, 4)
gentype normalize(gentype p) {
    sgentype square = dot(p, p);
    if (isnormal(square))
        return p * rsqrt(square);
    gentype scaled = p * __simtlab_rescale(square);
    gentype direction = copysign(IF(isinf(p), (gentype)1, (gentype)0), p);
    scaled = IF((intn)(-(dot(scaled, scaled) == INFINITY)), direction, scaled);
    square = dot(scaled, scaled);
    return scaled / IF(square == 0, (sgentype)1, sqrt(square));
}

FOR_TYPES(half) FOR_WIDTHS(1, 2, 3, 4)
halfn normalize(halfn p) {
    return convert_halfn(normalize(convert_floatn(p)));
}
