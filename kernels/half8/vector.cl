// A dense layer of a neural network on a Myriad X: out[n][i] is the dot product of neuron n's
// weights with input i. Each group is one work-item on one core, and takes one neuron.
//
// A half8 fills a SHAVE register, so the vector unit keeps eight sums going at once. They have to
// become one in the end, and the scalar arithmetic unit (SAU) does that in a single instruction.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

half dot_product(const half *a, const half *b) {
    half8 sums = 0;
    for (int k = 0; k < LENGTH / 8; k++)
        sums += vload8(k, a) * vload8(k, b);
    return __builtin_shave_sau_sumx_f16_r(sums);
}

kernel void dense(global const half *weights, global const half *in, global half *out) {
    half neuron[LENGTH], inputs[BATCH * LENGTH];
    int n = get_group_id(0);

    // Private memory is on the chip. Bring the operands there first, so that DDR is not the limit.
    item_dma_event_t copies[] = {
        WorkItemDmaCreateTransaction(weights + n * LENGTH, neuron, sizeof neuron, 0),
        WorkItemDmaCreateTransaction(in, inputs, sizeof inputs, 0),
    };
    WaitWorkItemDmaEvents(2, copies);

    for (int i = 0; i < BATCH; i++)
        out[n * BATCH + i] = dot_product(neuron, inputs + i * LENGTH);
}
