// Resizes a tensor along its width, height and depth, by any ratios, up or down.
//
// Build options choose the rest: -D INTERPOLATE=nearest or linear; IN_TYPE and OUT_TYPE (see
// tensor.h); POST_OPS and OPERAND_TYPE (see post_ops.h). The launch may have any size.

#include "tensor.h"
#include "axis.h"
#include "post_ops.h"

// Calls a function of axis.h for one axis.
#define ALONG(axis, function) function(place->on[axis], from->size[axis], to->size[axis])

float nearest(global const IN_TYPE *in, const Layout *from, const Layout *to, const Place *place) {
    int d = ALONG(DEPTH, nearest_input);
    int h = ALONG(HEIGHT, nearest_input);
    int w = ALONG(WIDTH, nearest_input);
    return LOAD(IN_TYPE, in, locate(from, place, d, h, w));
}

// A weighted sum over the corners of the box around the output: eight in three dimensions.
float linear(global const IN_TYPE *in, const Layout *from, const Layout *to, const Place *place) {
    Neighbours d = ALONG(DEPTH, neighbours_of);
    Neighbours h = ALONG(HEIGHT, neighbours_of);
    Neighbours w = ALONG(WIDTH, neighbours_of);

    float sum = 0;
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            for (int k = 0; k < 2; k++) {
                // On an axis that keeps its size, or is missing, the second neighbour weighs 0.
                float weight = d.weight[i] * h.weight[j] * w.weight[k];
                if (weight == 0)
                    continue;
                int corner = locate(from, place, d.input[i], h.input[j], w.input[k]);
                sum += weight * LOAD(IN_TYPE, in, corner);
            }
    return sum;
}

// The last two arguments may be null if there is no binary post-operation.
kernel void forward(global const IN_TYPE *in, Layout in_layout,
                    global OUT_TYPE *out, Layout out_layout,
                    global const OPERAND_TYPE *operands, constant Layout *operand_layouts) {
    Layout from = with_all_axes(in_layout), to = with_all_axes(out_layout);

    Place place;
    for (int left = my_share(&to, &place); left > 0; left--) {
        global OUT_TYPE *element = out + index_of(&to, &place);
        float value = INTERPOLATE(in, &from, &to, &place);
        value = apply_post_ops(value, &place, element, operands, operand_layouts);
        STORE(OUT_TYPE, element, 0, value);
        advance(&to, &place);
    }
}
