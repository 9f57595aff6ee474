#include "memory/warmer.h"

enum {
    BATCH_ACCESSES = 256
};

typedef struct {
    uint32_t count;
    WarmAccess accesses[BATCH_ACCESSES];
} Batch;

struct Warmer {
    Partitions *partitions;
    Warming moved;
    Batch batches[]; /* by slice */
};

Warmer *warmer_new(Partitions *partitions)
{
    const uint32_t slices = partitions_slice_count(partitions);
    Warmer *warmer = g_malloc(sizeof(Warmer) + slices * sizeof(Batch));
    *warmer = (Warmer){.partitions = partitions};
    for (uint32_t i = 0; i < slices; i++)
        warmer->batches[i].count = 0;
    return warmer;
}

static void pass_batch(Warmer *warmer, uint32_t number)
{
    Slice *slice = partitions_slice(warmer->partitions, number);
    Batch *batch = &warmer->batches[number];
    for (uint32_t i = 0; i < batch->count; i++)
        tags_prefetch_bucket(&slice->tags, batch->accesses[i].line);
    for (uint32_t i = 0; i < batch->count; i++)
        slice_warm(slice, &batch->accesses[i], &warmer->moved);
    batch->count = 0;
}

void warmer_add(Warmer *warmer, WarmKind kind, uint64_t line, ByteMask bytes)
{
    const Spread place = address_slice(&warmer->partitions->map, line);
    Batch *batch = &warmer->batches[place.bucket];
    batch->accesses[batch->count++] = (WarmAccess){line, place.index, bytes, kind};
    if (batch->count == BATCH_ACCESSES)
        pass_batch(warmer, place.bucket);
}

Warming warmer_finish(Warmer *warmer)
{
    for (uint32_t i = 0; i < partitions_slice_count(warmer->partitions); i++)
        pass_batch(warmer, i);
    const Warming moved = warmer->moved;
    g_free(warmer);
    return moved;
}
