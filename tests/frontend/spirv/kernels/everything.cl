// A little of each thing that the reader knows, for the fuzzer to damage. It is never run.
typedef struct Node { global struct Node *next; float4 value; short keys[3]; } Node;
typedef union { ushort whole; uchar bytes[2]; } Word;

constant int primes[2][2] = {{2, 3}, {5, 7}};
constant int *constant middle = &primes[1][0];
constant sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
global int launches = 1;

static Node scaled(Node node, const float *by) {
    node.value.xz *= *by;
    return node;
}

kernel void everything(global Node *nodes, Word given, global atomic_int *count, local float *row,
                       read_only image2d_t image, int n) {
    local int tile[4][4];
    int i = get_local_id(0);
    float by = sin(row[i]);
    Word word = {0};
    Node first = nodes[given.whole];
    word.bytes[1] = convert_uchar_sat_rte(by);
    for (int k = 0; k < n && k < 4; k++)
        tile[i][k] = middle[k] + word.whole / n;
    barrier(CLK_LOCAL_MEM_FENCE);
    switch (tile[0][i]) {
    case 1: nodes[i] = scaled(first, &by); break;
    case 5: nodes->next->value = read_imagef(image, nearest, (int2)(i, 1)); break;
    default: vstore2(first.value.lo > 0 ? first.value.hi : 1, i, row);
    }
    event_t event = async_work_group_copy(row, (global float *)nodes, 4, 0);
    wait_group_events(1, &event);
    atomic_fetch_add_explicit(count, work_group_reduce_max((int)first.keys[i]), memory_order_relaxed);
    printf("%d\n", launches++);
}
