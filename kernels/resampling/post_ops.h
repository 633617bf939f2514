// Post-operations: the layers that follow resampling in a network, done before the result is
// stored, which saves each of them a trip through memory. List any number in the build options:
//
//     -D "POST_OPS=MULTIPLY(0) ADD(1) RELU(0.1f) SUM(0.5f, 0)"

// Element-wise functions
#define RELU(slope) x = x > 0 ? x : (slope) * x;
#define LINEAR(scale, shift) x = (scale) * x + (shift);
#define CLIP(low, high) x = clamp(x, (float)(low), (float)(high));
#define ABS x = fabs(x);
#define SQUARE x = x * x;
#define TANH x = tanh(x);
#define LOGISTIC x = 1 / (1 + exp(-x));
#define ELU(scale) x = x > 0 ? x : (scale) * expm1(x);
#define SWISH(slope) x = x / (1 + exp(-(slope) * x));
#define GELU x = x / 2 * (1 + erf(x * M_SQRT1_2_F));

// Binary operations with operand k, a tensor that is broadcast along its axes of size 1
#define ADD(k) x += OPERAND(k);
#define SUBTRACT(k) x -= OPERAND(k);
#define MULTIPLY(k) x *= OPERAND(k);
#define DIVIDE(k) x /= OPERAND(k);
#define MINIMUM(k) x = fmin(x, OPERAND(k));
#define MAXIMUM(k) x = fmax(x, OPERAND(k));

// Adds what the output held before. In 8-bit data, `zero` is the value that stands for 0.
#define SUM(scale, zero) x += (scale) * (LOAD(OUT_TYPE, old, 0) - (zero));

#ifndef POST_OPS
#define POST_OPS
#endif
#ifndef OPERAND_TYPE
#define OPERAND_TYPE float
#endif

// All the operands are in one buffer, and each has a layout that says where.
#define OPERAND(k) load_operand(operands, with_all_axes(operand_layouts[k]), place)

float load_operand(global const OPERAND_TYPE *operands, Layout layout, const Place *place) {
    return LOAD(OPERAND_TYPE, operands, index_of(&layout, place));
}

float apply_post_ops(float x, const Place *place, global const OUT_TYPE *old,
                     global const OPERAND_TYPE *operands, constant Layout *operand_layouts) {
    POST_OPS
    return x;
}
