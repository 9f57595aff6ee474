/* All that lies beyond the crossbar. Only the contents of L2 last from one launch to the next. */
#pragma once

#include "memory/partition.h"

typedef struct {
    AddressMap map;
    Partition *each;
    Counters *counters; /* by partition, as each may run on a thread of its own */
} Partitions;

void partitions_init(Partitions *partitions, const Config *config, Policy *replacement,
                     Policy *dram_order);
void partitions_clear(Partitions *partitions);

/* Goes back to cycle 0 and to no counts, for a new launch. */
void partitions_restart(Partitions *partitions, bool flush);

void partitions_add_counts(const Partitions *partitions, Counters *sum);

/* Has the slices record their activity, until it is collected into a sum. */
void partitions_observe(Partitions *partitions);
void partitions_collect(Partitions *partitions, Activity *sum);

static inline void partitions_deliver(const Partitions *partitions, const Message *request)
{
    partition_deliver(&partitions->each[request->slice / partitions->map.slices], request);
}

static inline uint32_t partitions_slice_count(const Partitions *partitions)
{
    return partitions->map.partitions * partitions->map.slices;
}

/* Slices are numbered across the chip. */
static inline Slice *partitions_slice(const Partitions *partitions, uint32_t number)
{
    return partition_slice(&partitions->each[number / partitions->map.slices], number);
}
