#include "sim/sampling/repeats.h"

#include "sim/sampling/sampler.h"

#include <xxhash.h>

enum {
    MOST_HELD_BYTES = 32 << 20,
    HELD_WARP_BYTES = 64, /* beside its pieces */
    MOST_REMEMBERED = 256
};

struct Repeats {
    GHashTable *results; /* by the hash of a launch and what came before it */
    GHashTable *shapes;  /* seen so far */
    uint64_t before;     /* the hash of the last launch's shape and the copies since */
    uint64_t in_l2;      /* the hash of the last launch to pass through L2 */
    uint64_t launches;
};

/* A source that gives the held blocks first. */
typedef struct {
    TraceSource base;
    TraceSource *rest;
    GPtrArray *blocks;
    guint given;
} Held;

Repeats *repeats_new(void)
{
    Repeats *repeats = g_new0(Repeats, 1);
    repeats->results = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)launch_result_free);
    repeats->shapes = g_hash_table_new(NULL, NULL);
    return repeats;
}

void repeats_free(Repeats *repeats)
{
    g_hash_table_unref(repeats->results);
    g_hash_table_unref(repeats->shapes);
    g_free(repeats);
}

static uint64_t combine(uint64_t hash, uint64_t value)
{
    return XXH3_64bits_withSeed(&value, sizeof value, hash);
}

void repeats_note_copy(Repeats *repeats, Copy copy)
{
    repeats->before = combine(combine(repeats->before, copy.address), copy.bytes);
}

static uint64_t shape_of(const Launch *launch)
{
    const uint64_t fields[] = {
        (uintptr_t)launch->code, launch->grid.x,       launch->grid.y,
        launch->grid.z,          launch->block.x,      launch->block.y,
        launch->block.z,         launch->shared_bytes, (uint64_t)launch->carveout,
        launch->registers,
    };
    return XXH3_64bits(fields, sizeof fields);
}

static TraceBlock *next_held(TraceSource *source, GError **error)
{
    Held *held = (Held *)source;
    return held->given < held->blocks->len ? held->blocks->pdata[held->given++]
                                           : held->rest->next_block(held->rest, error);
}

static void held_clear(Held *held)
{
    for (guint i = held->given; i < held->blocks->len; i++) {
        TraceBlock *block = held->blocks->pdata[i];
        block->free(block);
    }
    g_ptr_array_unref(held->blocks);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Held, held_clear)

static bool hold(Held *held, Survey *survey, GError **error)
{
    const uint64_t grid = dim3_volume(survey->kernel->launch->grid);
    const uint64_t overhead = (uint64_t)survey->kernel->block_warps * HELD_WARP_BYTES;
    Work work = {0};
    while (work.blocks < grid && survey->bytes + grid * overhead < MOST_HELD_BYTES) {
        TraceBlock *block = held->rest->next_block(held->rest, error);
        if (!block)
            return false;
        g_ptr_array_add(held->blocks, block);
        if (!survey_measure(survey, block, &work, error))
            return false;
    }
    return true;
}

static void remember(Repeats *repeats, uint64_t key, const LaunchResult *result)
{
    if (g_hash_table_size(repeats->results) == MOST_REMEMBERED)
        g_hash_table_remove_all(repeats->results);
    LaunchResult *kept = launch_result_new_like(result);
    launch_result_assign(kept, result);
    kept->sampling.is_repeat = true;
    kept->sampling.original = repeats->launches - 1;
    g_hash_table_insert(repeats->results, GSIZE_TO_POINTER(key), kept);
}

bool repeats_run(Repeats *repeats, const Kernel *kernel, Partitions *partitions,
                 TraceSource *source, LaunchTimer *timer, void *context, GError **error)
{
    const bool cold = kernel->config->launch_caches == CACHES_COLD;
    const uint64_t shape = shape_of(kernel->launch);
    const uint64_t in_l2 = repeats->in_l2;
    const bool is_new = g_hash_table_add(repeats->shapes, GSIZE_TO_POINTER(shape));
    /* A first run finds none of its own data in L2, and none of its code in the SMs. */
    const uint64_t before =
        cold ? 0 : combine(combine(repeats->before, is_new), kernel->code_is_warm);
    repeats->before = shape;
    repeats->in_l2 = 0;
    repeats->launches++;
    /* Holding all of a launch would cost a good part of what sampling it does. */
    if (sampler_takes(kernel) && (is_new || source->skip_to))
        return timer(context, kernel, source, error);

    g_autofree Survey *survey = survey_new(kernel, partitions);
    if (source->will_take)
        source->will_take(source, dim3_volume(kernel->launch->grid));
    g_auto(Held)
        held = {.base = {.next_block = next_held}, .rest = source, .blocks = g_ptr_array_new()};
    if (!hold(&held, survey, error))
        return false;
    if (held.blocks->len < dim3_volume(kernel->launch->grid))
        return timer(context, kernel, &held.base, error);
    repeats->in_l2 = combine(shape, survey->digest);
    const uint64_t key = combine(repeats->in_l2, before);
    const LaunchResult *known = g_hash_table_lookup(repeats->results, GSIZE_TO_POINTER(key));
    if (known) {
        launch_result_assign(kernel->result, known);
        return cold || in_l2 == repeats->in_l2 ||
               survey_warm(survey, held.blocks, &(Warming){0}, error);
    }
    if (!timer(context, kernel, &held.base, error))
        return false;
    if (!kernel->result->partial)
        remember(repeats, key, kernel->result);
    return true;
}
