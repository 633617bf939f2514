// Resampling along one axis, from `ins` samples to `outs` samples.
//
// Both sets of samples sit at the centres of equal cells that cover the same length. So, counting
// in input samples, output o lies at
//
//     x = (o + 1/2) * ins / outs - 1/2 = ((2o + 1) * ins - outs) / (2 * outs)
//
// The second form keeps x as an exact fraction. In floats, an output that lies just halfway between
// two inputs could go to one of them forwards and to the other backwards. The integers are large
// enough for axes of up to 32,767 samples.

// x, rounded with halves going up
int nearest_input(int o, int ins, int outs) {
    return (2 * o + 1) * ins / (2 * outs);
}

// The two inputs on either side of x, and their weights. Beyond the ends, both are the end sample.
typedef struct {
    int input[2];
    float weight[2];
} Neighbours;

Neighbours neighbours_of(int o, int ins, int outs) {
    int numerator = max((2 * o + 1) * ins - outs, 0), denominator = 2 * outs;
    int below = numerator / denominator;
    float fraction = (float)(numerator - below * denominator) / denominator;
    return (Neighbours){{below, min(below + 1, ins - 1)}, {1 - fraction, fraction}};
}

// How much of input i goes into output o
float linear_weight(int i, int o, int ins, int outs) {
    Neighbours near = neighbours_of(o, ins, outs);
    return (near.input[0] == i ? near.weight[0] : 0) + (near.input[1] == i ? near.weight[1] : 0);
}

// The other way round: the first output whose x is at least halves / 2, or `outs` if there is none.
// It is the formula above, solved for o and rounded up.
int first_output_from(int halves, int ins, int outs) {
    return clamp(((halves + 1) * outs + ins - 1) / (2 * ins), 0, outs);
}

// Outputs from `first` up to, but not including, `end`
typedef struct {
    int first, end;
} Range;

// The outputs within `halves` / 2 of input i: 1 for those that round to it, 2 for its neighbours.
Range outputs_near(int i, int halves, int ins, int outs) {
    return (Range){first_output_from(2 * i - halves, ins, outs),
                   first_output_from(2 * i + halves, ins, outs)};
}
