// Squares a row in chunks. With BUFFERS 2, the next chunk arrives while this one is worked on.
#define CHUNK 512

kernel void stream(global const half8 *in, global half8 *out, int chunks)
{
    half8 buffer[BUFFERS][CHUNK], result[CHUNK];
    size_t first = get_group_id(0) * chunks * CHUNK, bytes = sizeof(result);
    item_dma_event_t loaded, stored;

    loaded = WorkItemDmaCreateTransaction((global half *)(in + first), (half *)buffer[0], bytes, 0);
    for (int c = 0; c < chunks; c++) {
        global half *next = (global half *)(in + first + (c + 1) * CHUNK);
        WaitWorkItemDmaEvents(1, &loaded);
        if (BUFFERS == 2 && c + 1 < chunks)
            loaded = WorkItemDmaCreateTransaction(next, (half *)buffer[(c + 1) % 2], bytes, 0);
        if (c > 0)
            WaitWorkItemDmaEvents(1, &stored);
        for (int i = 0; i < CHUNK; i++)
            result[i] = buffer[c % BUFFERS][i] * buffer[c % BUFFERS][i];
        stored = WorkItemDmaCreateTransaction((half *)result, (global half *)(out + first + c * CHUNK), bytes, 0);
        if (BUFFERS == 1 && c + 1 < chunks)
            loaded = WorkItemDmaCreateTransaction(next, (half *)buffer[0], bytes, 0);
    }
    WaitWorkItemDmaEvents(1, &stored);
}
