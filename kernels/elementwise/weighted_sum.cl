// The element-wise layer of a neural network: a weighted sum of any number of tensors.
//
// The tensors lie one after another in `terms`, each `length` floats long. A work-item sums four
// neighbouring elements at once, and then skips over what the other work-items take. This
// "grid-stride loop" keeps a warp's accesses together, and suits a launch of any size.

kernel void weighted_sum(global const float *terms, constant float *weights, int count, int length,
                         global float *out) {
    int me = get_global_id(0), everyone = get_global_size(0);

    for (int quad = me; quad < length / 4; quad += everyone) {
        float4 sum = 0;
        for (int t = 0; t < count; t++)
            sum += weights[t] * vload4(quad, terms + t * length);
        vstore4(sum, quad, out);
    }

    // Up to three elements are left when the length is not a multiple of four.
    for (int i = length / 4 * 4 + me; i < length; i += everyone) {
        float sum = 0;
        for (int t = 0; t < count; t++)
            sum += weights[t] * terms[t * length + i];
        out[i] = sum;
    }
}
