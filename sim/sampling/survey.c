#include "sim/sampling/survey.h"

#include "base/bits.h"
#include "memory/coalescer.h"
#include "memory/warmer.h"
#include "traces/cursor.h"

#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

void work_add(Work *sum, const Work *work)
{
    sum->instructions += work->instructions;
    sum->thread_instructions += work->thread_instructions;
    for (size_t i = 0; i < PIPE_COUNTERS; i++)
        sum->by_pipe[i] += work->by_pipe[i];
    sum->sectors += work->sectors;
    sum->scattered += work->scattered;
    sum->links += work->links;
    sum->blocks += work->blocks;
    sum->length += work->length;
    sum->longest = MAX(sum->longest, work->longest);
}

Survey *survey_new(const Kernel *kernel, Partitions *partitions)
{
    Survey *survey = g_new0(Survey, 1);
    survey->kernel = kernel;
    survey->partitions = partitions;
    return survey;
}

/* A block whose every warp is one given piece. */
typedef struct {
    TraceBlock base;
    const uint8_t *bytes;
    size_t size;
} OnePiece;

static bool give_once(TraceBlock *block, uint32_t warp, const uint8_t **bytes, size_t *size,
                      GError **error)
{
    (void)warp, (void)error;
    OnePiece *piece = (OnePiece *)block;
    *bytes = piece->bytes;
    *size = piece->size;
    piece->size = 0;
    return true;
}

static bool end_walk(WarpCursor *cursor, GError **error)
{
    if (cursor->error)
        g_propagate_error(error, cursor->error);
    return !cursor->error;
}

static uint64_t rough_sectors(const LaneAddresses *addresses)
{
    const uint64_t lanes = bit_count(addresses->mask);
    if (addresses->scattered)
        return lanes;
    const uint64_t spanned = lanes * (uint64_t)llabs(addresses->pattern.stride) / SECTOR_BYTES;
    return MIN(lanes, MAX(spanned, 1));
}

static bool measure_piece(const Kernel *kernel, OnePiece *piece, uint32_t warp, Work *work,
                          GError **error)
{
    *work = (Work){0};
    WarpCursor cursor;
    cursor_start(&cursor, &piece->base, warp, kernel->launch->code, kernel->shapes);
    for (StepKind kind; (kind = cursor_next(&cursor)) != STEP_END;) {
        if (kind != STEP_INSTRUCTION) {
            work->links += kind == STEP_SIGNAL || kind == STEP_WAIT;
            continue;
        }
        work->instructions++;
        work->thread_instructions += bit_count(cursor.enabled);
        work->by_pipe[(uint32_t)kernel->ops[cursor.pc].counted_as - FIRST_PIPE_COUNTER]++;
        for (uint32_t left = cursor_access_count(&cursor); left > 0; left--) {
            LaneAddresses addresses;
            cursor_access(&cursor, &addresses);
            work->sectors += rough_sectors(&addresses);
            work->scattered += addresses.scattered && kernel->ops[cursor.pc].is_long;
        }
    }
    return end_walk(&cursor, error);
}

static bool measure_warp(Survey *survey, TraceBlock *block, uint32_t warp, Work *work,
                         GError **error)
{
    for (;;) {
        OnePiece piece = {.base = {.index = block->index, .next_piece = give_once}};
        if (!block->next_piece(block, warp, &piece.bytes, &piece.size, error))
            return false;
        if (piece.size == 0)
            return true;
        const size_t origin = MIN(piece.size, ORIGIN_BYTES);
        const uint64_t hash = XXH3_64bits(piece.bytes + origin, piece.size - origin);
        uint64_t chain[] = {survey->digest + warp, hash, 0};
        memcpy(&chain[2], piece.bytes, origin);
        survey->digest = XXH3_64bits(chain, sizeof chain);
        survey->bytes += piece.size;
        const size_t slot = hash % SURVEY_MEMO_ENTRIES;
        if (survey->memo[slot].hash != hash &&
            !measure_piece(survey->kernel, &piece, warp, &survey->memo[slot].work, error))
            return false;
        survey->memo[slot].hash = hash;
        work_add(work, &survey->memo[slot].work);
    }
}

bool survey_measure(Survey *survey, TraceBlock *block, Work *work, GError **error)
{
    uint64_t length = 0;
    for (uint32_t warp = 0; warp < survey->kernel->block_warps; warp++) {
        const uint64_t before = work->instructions;
        if (!measure_warp(survey, block, warp, work, error))
            return false;
        length = MAX(length, work->instructions - before);
    }
    work->blocks++;
    work->length += length;
    work->longest = MAX(work->longest, length);
    block->rewind(block);
    return true;
}

static bool is_global(const Launch *launch, Space space, const LaneAddresses *addresses)
{
    if (space != SPACE_GENERIC)
        return space == SPACE_GLOBAL;
    const uint64_t address = lane_address(addresses, lowest_bit(addresses->mask));
    return address - launch->shared_window >= WINDOW_BYTES &&
           address - launch->local_window >= WINDOW_BYTES;
}

static void warm(Warmer *warmer, const Launch *launch, const MemoryTiming *memory,
                 const LaneAddresses *addresses)
{
    const Space space = memory->kind == MEMORY_COPY ? SPACE_GLOBAL : memory->space;
    if (!addresses->mask || !is_global(launch, space, addresses))
        return;
    Coalesced lines;
    lines.count = 0;
    coalesce(&lines, addresses, addresses->mask, memory->bytes);
    const bool reads = memory->kind != MEMORY_STORE;
    const bool writes = !reads || memory->kind == MEMORY_ATOMIC || memory->kind == MEMORY_REDUCE;
    for (const LineAccess *access = lines.lines; access < lines.lines + lines.count; access++) {
        if (reads)
            warmer_add(warmer, WARM_READ, access->line, access->bytes);
        if (writes)
            warmer_add(warmer, WARM_WRITE, access->line, access->bytes);
    }
}

static bool warm_block(Warmer *warmer, const Kernel *kernel, TraceBlock *block, GError **error)
{
    for (uint32_t warp = 0; warp < kernel->block_warps; warp++) {
        WarpCursor cursor;
        cursor_start(&cursor, block, warp, kernel->launch->code, kernel->shapes);
        for (StepKind kind; (kind = cursor_next(&cursor)) != STEP_END;) {
            const uint32_t count = kind == STEP_INSTRUCTION ? cursor_access_count(&cursor) : 0;
            LaneAddresses addresses; /* a copy's global ones come last */
            for (uint32_t i = 0; i < count; i++)
                cursor_access(&cursor, &addresses);
            if (count > 0)
                warm(warmer, kernel->launch, &kernel->ops[cursor.pc].memory, &addresses);
        }
        if (!end_walk(&cursor, error))
            return false;
    }
    block->rewind(block);
    return true;
}

bool survey_warm(const Survey *survey, const GPtrArray *blocks, Warming *moved, GError **error)
{
    Warmer *warmer = warmer_new(survey->partitions);
    bool whole = true;
    for (guint i = 0; whole && i < blocks->len; i++)
        whole = warm_block(warmer, survey->kernel, blocks->pdata[i], error);
    *moved = warmer_finish(warmer);
    return whole;
}
