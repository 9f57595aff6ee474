#include "memory/partitions.h"

void partitions_init(Partitions *partitions, const Config *config, Policy *replacement,
                     Policy *dram_order)
{
    const AddressMap map = address_map_of(config);
    *partitions =
        (Partitions){map, g_new(Partition, map.partitions), g_new0(Counters, map.partitions)};
    for (uint32_t i = 0; i < map.partitions; i++)
        partition_init(&partitions->each[i], config, i, replacement, dram_order,
                       &partitions->counters[i]);
}

void partitions_clear(Partitions *partitions)
{
    for (uint32_t i = 0; i < partitions->map.partitions; i++)
        partition_clear(&partitions->each[i]);
    g_free(partitions->each);
    g_free(partitions->counters);
}

void partitions_restart(Partitions *partitions, bool flush)
{
    for (uint32_t i = 0; i < partitions->map.partitions; i++) {
        partition_restart(&partitions->each[i], flush);
        partitions->counters[i] = (Counters){0};
    }
}

void partitions_add_counts(const Partitions *partitions, Counters *sum)
{
    for (uint32_t i = 0; i < partitions->map.partitions; i++)
        counters_add(sum, &partitions->counters[i]);
    for (uint32_t i = 0; i < partitions_slice_count(partitions); i++) {
        const Cycle busy = cycle_of(partitions_slice(partitions, i)->busy);
        sum->l2_cycles += busy;
        sum->l2_busiest_cycles = later(sum->l2_busiest_cycles, busy);
    }
}

void partitions_observe(Partitions *partitions)
{
    for (uint32_t i = 0; i < partitions_slice_count(partitions); i++)
        partitions_slice(partitions, i)->activity = g_new0(Activity, 1);
}

void partitions_collect(Partitions *partitions, Activity *sum)
{
    for (uint32_t i = 0; i < partitions_slice_count(partitions); i++) {
        Slice *slice = partitions_slice(partitions, i);
        activity_merge(sum, slice->activity);
        g_clear_pointer(&slice->activity, g_free);
    }
}
