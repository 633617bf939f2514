// The gradients of resampling, for training: from a gradient for each output of forward.cl, one for
// each of its inputs.
//
// Forward is a matrix times the input, and backward is that matrix's transpose times the gradient.
// Scattering each output's gradient to the inputs that it came from would take atomics. So each
// input gathers instead: it works out which outputs used it, and adds up their gradients.
//
// "In" and "out", and IN_TYPE and OUT_TYPE, keep the meanings that they have going forward.

#include "tensor.h"
#include "axis.h"

#define OUTPUTS(axis, halves) outputs_near(place.on[axis], halves, from.size[axis], to.size[axis])
#define WEIGHT(axis, o) linear_weight(place.on[axis], o, from.size[axis], to.size[axis])

// An input was copied to the outputs within half a step of it. When shrinking, there may be none.
kernel void backward_nearest(global IN_TYPE *in_gradient, Layout in_layout,
                             global const OUT_TYPE *out_gradient, Layout out_layout) {
    Layout from = with_all_axes(in_layout), to = with_all_axes(out_layout);

    Place place;
    for (int left = my_share(&from, &place); left > 0; left--) {
        Range ds = OUTPUTS(DEPTH, 1), hs = OUTPUTS(HEIGHT, 1), ws = OUTPUTS(WIDTH, 1);
        float sum = 0;
        for (int d = ds.first; d < ds.end; d++)
            for (int h = hs.first; h < hs.end; h++)
                for (int w = ws.first; w < ws.end; w++)
                    sum += LOAD(OUT_TYPE, out_gradient, locate(&to, &place, d, h, w));
        STORE(IN_TYPE, in_gradient, index_of(&from, &place), sum);
        advance(&from, &place);
    }
}

// An input has a share in the outputs within a whole step of it, and the shares are forward's.
kernel void backward_linear(global IN_TYPE *in_gradient, Layout in_layout,
                            global const OUT_TYPE *out_gradient, Layout out_layout) {
    Layout from = with_all_axes(in_layout), to = with_all_axes(out_layout);

    Place place;
    for (int left = my_share(&from, &place); left > 0; left--) {
        Range ds = OUTPUTS(DEPTH, 2), hs = OUTPUTS(HEIGHT, 2), ws = OUTPUTS(WIDTH, 2);
        float sum = 0;
        for (int d = ds.first; d < ds.end; d++)
            for (int h = hs.first; h < hs.end; h++) {
                float row_weight = WEIGHT(DEPTH, d) * WEIGHT(HEIGHT, h);
                for (int w = ws.first; w < ws.end; w++) {
                    float gradient = LOAD(OUT_TYPE, out_gradient, locate(&to, &place, d, h, w));
                    sum += row_weight * WEIGHT(WIDTH, w) * gradient;
                }
            }
        STORE(IN_TYPE, in_gradient, index_of(&from, &place), sum);
        advance(&from, &place);
    }
}
