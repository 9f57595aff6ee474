#include "sim/sampling/sampler.h"

#include "base/bits.h"
#include "sim/sampling/estimate.h"

enum {
    WAVES_PER_TIMED = 16,
    WAVES_PER_UNSTEADY = 5, /* the same, at the least, while the rate is in doubt */
    FEWEST_TIMED = 3,       /* the first, one to measure, and one that follows it in */
    MOST_TIMED = 12,
    SETTLING_WAVES = 32, /* the slowest drift seen in unrolled convolutions took about as many */
    MOST_WARMED = 24,    /* waves that take longer to fill L2 leave DRAM mostly idle */
    BLOCKS_PER_PROBE = 64,
    LONGEST_ERRATIC_GAP = 8,
    MOST_KINDS = 4,
    STRAGGLER = 4, /* times the mean length of its wave's other blocks */
};

/* The blocks of a wave that are unlike each other, such as those inside an image and at its edge.
 */
typedef struct {
    Work blocks[MOST_KINDS];
    uint32_t count;
} Kinds;

typedef struct {
    TraceSource base;
    TraceSource *source;
    Engine engine;
    Survey *survey;
    GRand *random;
    uint64_t wave, grid; /* in blocks */
    uint64_t position;   /* the source's next block */

    GPtrArray *taken; /* the latest wave, of which the first `given` are the engine's */
    guint given;
    Kinds taken_kinds, timed_kinds;
    Sample sample;

    uint64_t to_measure; /* waves to be timed once L2 is warm */
    uint64_t owed;       /* waves to be timed next */
    uint64_t to_settle;  /* waves to be timed while warps find their order of fetching */
    uint64_t straggling; /* waves for which a straggler may yet run */
    bool fetch_bound;    /* it was, at some time */
    bool uneven;         /* so no other wave can stand in for the last */
    uint64_t kept_blocks;
    uint64_t warmed_waves, warmed_lines;
} Sampler;

static TimedWave *last_timed(const Sampler *sampler)
{
    return &g_array_index(sampler->sample.waves, TimedWave, sampler->sample.waves->len - 1);
}

static uint64_t waves_left(const Sampler *sampler)
{
    return (sampler->grid - sampler->position) / sampler->wave;
}

static void drop_taken(Sampler *sampler)
{
    for (guint i = sampler->given; i < sampler->taken->len; i++) {
        TraceBlock *block = sampler->taken->pdata[i];
        block->free(block);
    }
    g_ptr_array_set_size(sampler->taken, 0);
    sampler->given = 0;
}

static bool is_among(const Kinds *kinds, const Work *block)
{
    for (uint32_t i = 0; i < kinds->count; i++)
        if (work_is_like(&kinds->blocks[i], block))
            return true;
    return false;
}

static bool take(Sampler *sampler, uint64_t blocks, Work *work, GError **error)
{
    drop_taken(sampler);
    Kinds *kinds = &sampler->taken_kinds;
    kinds->count = 0;
    if (sampler->source->will_take)
        sampler->source->will_take(sampler->source, blocks);
    for (; blocks > 0; blocks--, sampler->position++) {
        TraceBlock *block = sampler->source->next_block(sampler->source, error);
        if (!block)
            return false;
        g_ptr_array_add(sampler->taken, block);
        Work own = {0};
        if (!survey_measure(sampler->survey, block, &own, error))
            return false;
        work_add(work, &own);
        if (kinds->count < MOST_KINDS && !is_among(kinds, &own))
            kinds->blocks[kinds->count++] = own;
    }
    return true;
}

static bool skip_to(Sampler *sampler, uint64_t block, GError **error)
{
    sampler->position = block;
    return sampler->source->skip_to(sampler->source, block, error);
}

/* Takes one block at random from each part of the next wave. So few say little of a wave's mean if
 * its blocks differ, so it tells too whether the last timed wave had the like of each. */
static bool probe(Sampler *sampler, Work *work, bool *familiar, GError **error)
{
    const uint64_t start = sampler->position;
    const uint64_t probes = divide_up(sampler->wave, BLOCKS_PER_PROBE);
    const uint64_t part = sampler->wave / probes;
    for (uint64_t i = 0; i < probes; i++) {
        const uint64_t offset = (uint64_t)g_rand_int_range(sampler->random, 0, (gint32)part);
        if (!skip_to(sampler, start + i * part + offset, error) || !take(sampler, 1, work, error))
            return false;
        *familiar &= is_among(&sampler->timed_kinds, &sampler->taken_kinds.blocks[0]);
    }
    return skip_to(sampler, start + sampler->wave, error);
}

/* The waves during which a wave's longest block may run, if it is a straggler. */
static uint64_t straggling_waves(const Work *work)
{
    const uint64_t waves =
        work->longest * (work->blocks - 1) / MAX(work->length - work->longest, 1);
    return waves >= STRAGGLER ? waves : 0;
}

/* What scattered accesses find in L2 depends on all before them, and drifts while a launch runs. */
static bool is_erratic(const Work *work)
{
    return work->scattered >= work->blocks;
}

static bool can_skip(const Sampler *sampler, const Work *work)
{
    return !work->links && !straggling_waves(work) &&
           work_is_like(&last_timed(sampler)->work, work);
}

static void plan_progress(Sampler *sampler)
{
    const uint64_t planned = later(sampler->owed, later(sampler->to_measure, sampler->to_settle));
    const uint64_t waves = MIN(waves_left(sampler), planned);
    sampler->kept_blocks += sampler->taken->len;
    sampler->engine.planned_blocks = sampler->kept_blocks + waves * sampler->wave;
}

/* After a change, or a straggler, one more wave shows the rate of what follows. */
static void keep_wave(Sampler *sampler, const Work *work)
{
    const bool first = sampler->sample.waves->len == 0;
    sampler->straggling = later(sampler->straggling, straggling_waves(work));
    const TimedWave timed = {
        .work = *work,
        .settled = !first && !sampler->straggling && work_is_like(&last_timed(sampler)->work, work),
    };
    g_array_append_val(sampler->sample.waves, timed);
    sampler->timed_kinds = sampler->taken_kinds;
    sampler->uneven |= (!first && !timed.settled) || is_erratic(work);
    sampler->straggling -= sampler->straggling > 0;
    sampler->owed -= sampler->owed > 0;
    sampler->to_settle -= sampler->to_settle > 0;
    if (first) {
        sampler->owed = sampler->straggling;
    } else {
        sampler->to_measure -= sampler->to_measure > 0;
        sampler->owed = later(sampler->owed, later(sampler->to_measure, !timed.settled));
    }
    plan_progress(sampler);
}

static Gap *skip_wave(Sampler *sampler, const Work *work)
{
    GArray *gaps = sampler->sample.gaps;
    const guint follows = sampler->sample.waves->len - 1;
    if (gaps->len == 0 || g_array_index(gaps, Gap, gaps->len - 1).follows != follows)
        g_array_append_vals(gaps, &(Gap){.follows = follows}, 1);
    Gap *gap = &g_array_index(gaps, Gap, gaps->len - 1);
    work_add(&gap->work, work);
    gap->blocks += sampler->wave;
    drop_taken(sampler);
    return gap;
}

/* Only a full L2 writes lines back. Measuring starts once it is, or seems never to get there. */
static void count_warmed(Sampler *sampler, Gap *gap, const Work *work, Warming moved)
{
    gap->warmed_instructions += work->instructions;
    gap->warmed_bytes += (moved.read_sectors + moved.written_sectors) * SECTOR_BYTES;
    sampler->sample.steady = *work;
    sampler->sample.steady_bytes = (moved.read_sectors + moved.dirtied_sectors) * SECTOR_BYTES;
    sampler->sample.steady_written_bytes = moved.dirtied_sectors * SECTOR_BYTES;
    sampler->warmed_waves++;
    sampler->warmed_lines += moved.new_lines;
    const uint64_t capacity = sampler->survey->kernel->config->l2_size / LINE_BYTES;
    if (sampler->warmed_lines >= capacity || moved.new_lines * MOST_WARMED < capacity ||
        sampler->warmed_waves >= waves_left(sampler))
        sampler->owed = sampler->to_measure;
}

/* Of the waves timed since the last gap, the first of `parts` parts then counts as a warm-up. */
static void time_one_more(Sampler *sampler, guint parts)
{
    const GArray *gaps = sampler->sample.gaps;
    GArray *waves = sampler->sample.waves;
    const guint before = gaps->len ? g_array_index(gaps, Gap, gaps->len - 1).follows : 0;
    for (guint i = 1; i <= (waves->len - before) / parts; i++)
        g_array_index(waves, TimedWave, before + i).settled = false;
    sampler->owed = 1;
}

/* Blocks may take some waves to fall into their steady order. Warps that take a stream buffer from
 * each other take many, and drift too slowly for a few waves to show it. */
static void extend_measurement(Sampler *sampler)
{
    const guint timed = sampler->sample.waves->len;
    const uint64_t all = sampler->grid / sampler->wave;
    if (!sampler->fetch_bound && estimate_is_fetch_bound(&sampler->sample)) {
        sampler->fetch_bound = true;
        sampler->to_settle = later(MIN(SETTLING_WAVES, all / 2), timed) - timed;
    }
    if (sampler->to_settle > 0)
        time_one_more(sampler, 2);
    else if (timed < MIN(MOST_TIMED, all / WAVES_PER_UNSTEADY) &&
             estimate_is_unsteady(sampler->survey->kernel->config, &sampler->sample))
        time_one_more(sampler, 3);
}

/* Takes a wave, and leaves it in `taken` if it is to be timed. */
static bool take_wave(Sampler *sampler, GError **error)
{
    const bool first = sampler->position == 0;
    if (sampler->given > 0 && sampler->owed == 0 && sampler->to_measure == 0)
        extend_measurement(sampler);
    const bool due = first || sampler->owed > 0 || (sampler->uneven && waves_left(sampler) == 1);
    /* Once blocks have gone unexecuted, what the next launch finds in L2 is the least of its cares.
     */
    const bool near_end = waves_left(sampler) <= sampler->warmed_waves;
    const bool erratic = !first && is_erratic(&last_timed(sampler)->work);
    const bool warms = sampler->to_measure > 0 || erratic ||
                       (near_end && !sampler->source->skip_to &&
                        sampler->survey->kernel->config->launch_caches == CACHES_WARM);
    Work work = {0};
    if (!due && !warms && sampler->source->skip_to) {
        bool familiar = true;
        if (!probe(sampler, &work, &familiar, error))
            return false;
        sampler->engine.kernel->result->sampling.unexecuted = true;
        sampler->owed = (familiar && !work.links) || can_skip(sampler, &work) ? 0 : 2;
        skip_wave(sampler, &work);
        return true;
    }
    if (!take(sampler, sampler->wave + (first ? sampler->grid % sampler->wave : 0), &work, error))
        return false;
    if (due || !can_skip(sampler, &work)) {
        keep_wave(sampler, &work);
        return true;
    }
    Warming moved = {0};
    if (warms && !survey_warm(sampler->survey, sampler->taken, &moved, error))
        return false;
    Gap *gap = skip_wave(sampler, &work);
    if (sampler->to_measure > 0)
        count_warmed(sampler, gap, &work, moved);
    if (erratic && gap->blocks >= LONGEST_ERRATIC_GAP * sampler->wave)
        sampler->owed = later(sampler->owed, 2);
    return true;
}

static TraceBlock *next_block(TraceSource *source, GError **error)
{
    Sampler *sampler = (Sampler *)source;
    while (sampler->given == sampler->taken->len)
        if (sampler->position == sampler->grid || !engine_goes_on(&sampler->engine, error) ||
            !take_wave(sampler, error))
            return NULL;
    TraceBlock *block = sampler->taken->pdata[sampler->given++];
    const guint left = sampler->taken->len - sampler->given;
    for (uint32_t mark = 0; mark < WAVE_MARKS; mark++)
        if (left == sampler->wave * (WAVE_MARKS - 1 - mark) / WAVE_MARKS)
            last_timed(sampler)->marks[mark] = engine_tally(&sampler->engine);
    return block;
}

bool sampler_run(const Kernel *kernel, Partitions *partitions, Team *team, TraceSource *source,
                 GError **error)
{
    g_autofree Survey *survey = survey_new(kernel, partitions);
    g_autoptr(GRand) random = g_rand_new_with_seed(0);
    g_autoptr(GPtrArray) taken = g_ptr_array_new();
    g_autoptr(GArray) timed = g_array_new(false, false, sizeof(TimedWave));
    g_autoptr(GArray) gaps = g_array_new(false, false, sizeof(Gap));
    Sampler sampler = {
        .base = {.next_block = next_block},
        .source = source,
        .survey = survey,
        .random = random,
        .wave = wave_blocks(kernel),
        .grid = dim3_volume(kernel->launch->grid),
        .taken = taken,
        .sample = {.waves = timed, .gaps = gaps},
    };
    sampler.to_measure =
        CLAMP(waves_left(&sampler) / WAVES_PER_TIMED, FEWEST_TIMED, MOST_TIMED) - 1;
    engine_init(&sampler.engine, kernel, partitions, team, &sampler.base);
    const bool done = engine_run(&sampler.engine, error);
    engine_clear(&sampler.engine);
    drop_taken(&sampler);
    if (done && !kernel->result->partial)
        estimate_gaps(kernel->result, kernel->config, &sampler.sample);
    return done;
}
