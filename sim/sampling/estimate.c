#include "sim/sampling/estimate.h"

#include "base/bits.h"

#include <math.h>

/* Of a block's work, by any measure. */
#define TOLERANCE 0.2

static double per_block(uint64_t count, const Work *work)
{
    return (double)count / (double)work->blocks;
}

static bool is_near(double a, double b, double scale)
{
    return fabs(a - b) <= TOLERANCE * scale;
}

bool work_is_like(const Work *a, const Work *b)
{
    const double instructions = per_block(a->instructions, a);
    const double sectors = per_block(a->sectors, a);
    bool like = is_near(instructions, per_block(b->instructions, b), instructions) &&
                is_near(sectors, per_block(b->sectors, b), sectors);
    /* A pipe with few of the instructions may still be the slowest. */
    for (size_t i = 0; i < PIPE_COUNTERS; i++) {
        const double count = per_block(a->by_pipe[i], a);
        like &= is_near(count, per_block(b->by_pipe[i], b), MAX(count, instructions / 16));
    }
    return like;
}

/* How far DRAM may lag further behind the SMs, or catch up, in the waves that are measured. */
#define BACKLOG_CYCLES 1000.0

/* Shares of DRAM's peak, up to which traffic takes no time, and from which nothing else does. */
#define DRAM_IDLE 0.5
#define DRAM_BOUND 0.9

/* The spread of a price, as a share of it, beyond which more waves should be timed. */
#define UNSTEADY 0.04

/* The share of issue slots lost to fetch from which the rate can drift by more than we allow. */
#define FETCH_BOUND 0.05

static void add_span(Tally *sum, const TimedWave *wave, size_t mark)
{
    const Tally *from = &wave[0].marks[mark];
    const Tally *to = &wave[1].marks[mark];
    sum->cycle += to->cycle - from->cycle;
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        sum->counters.values[i] += to->counters.values[i] - from->counters.values[i];
    for (size_t i = 0; i < STALL_COUNT; i++)
        sum->stalls[i] += to->stalls[i] - from->stalls[i];
}

/* The periods of the timed waves that are like a gap's, from one of their marks. The last wave has
 * none, as it runs while the chip drains; the one before stands in for it. */
static Tally periods_like(const Gap *gap, const GArray *waves, size_t mark)
{
    Tally sum = {0};
    const TimedWave *all = &g_array_index(waves, TimedWave, 0);
    for (guint i = 0; i + 1 < waves->len; i++)
        if (all[i].settled && work_is_like(&all[i].work, &gap->work))
            add_span(&sum, &all[i], mark);
    if (sum.counters.warp_instructions == 0)
        add_span(&sum, &all[MIN(gap->follows, waves->len - 2)], mark);
    return sum;
}

static double ratio(uint64_t above, uint64_t below)
{
    return (double)above / (double)MAX(below, 1);
}

static uint64_t scaled(uint64_t count, double factor)
{
    return (uint64_t)llround((double)count * factor);
}

/* A gap, in multiples of some periods. */
typedef struct {
    double instructions;
    double traffic;
    double cycles;
} Multiples;

/* Stores hold up no warp, so several waves of them can pile up on their way to DRAM. */
static uint64_t unwritten(const Counters *periods, const Sample *sample)
{
    const uint64_t due = scaled(sample->steady_written_bytes,
                                ratio(periods->warp_instructions, sample->steady.instructions));
    const uint64_t written = periods->dram_write_bytes;
    return written > 0 && written < due ? due - written : 0;
}

static Multiples compare(const Gap *gap, const Tally *periods, const Sample *sample,
                         const Config *config)
{
    const Counters *counters = &periods->counters;
    const uint64_t bytes = counters->dram_read_bytes + counters->dram_write_bytes;
    const double instructions = ratio(gap->work.instructions, counters->warp_instructions) *
                                ratio(gap->blocks, gap->work.blocks);
    double traffic = instructions;
    if (bytes && sample->steady_bytes && work_is_like(&sample->steady, &gap->work)) {
        const double steady = ratio(sample->steady_bytes, sample->steady.instructions);
        traffic += ((double)gap->warmed_bytes / steady - (double)gap->warmed_instructions) /
                   (double)MAX(counters->warp_instructions, 1);
        /* Any more than a backlog explains is warming's error: it takes blocks one by one. */
        const double slack = MIN(BACKLOG_CYCLES / (double)MAX(periods->cycle, 1), 0.5);
        const double expected = steady / ratio(bytes, counters->warp_instructions);
        traffic *=
            CLAMP(expected, 1 - slack, 1 + slack + ratio(unwritten(counters, sample), bytes));
    }
    const double peak = config_dram_bandwidth(config) * 1000 / config->clock_core_mhz;
    const double busy = MIN(ratio(bytes, periods->cycle) / peak, 1);
    const double weight = CLAMP((busy - DRAM_IDLE) / (DRAM_BOUND - DRAM_IDLE), 0, 1);
    return (Multiples){instructions, traffic, instructions + weight * (traffic - instructions)};
}

static Cycle price(const Gap *gap, const Tally *periods, const Sample *sample, const Config *config)
{
    return scaled(periods->cycle, compare(gap, periods, sample, config).cycles);
}

/* Most counts follow from the instructions, and the timed blocks, being whole, give the best rate.
 * What depends on the caches' contents is taken from the periods, which are past the cold start. */
static Counters scale_counters(const Counters *timed, const Counters *periods, Multiples times)
{
    static const Counter misses[] = {
        COUNTER_icache_l0_misses,        COUNTER_icache_prefetch_hits, COUNTER_icache_l1_misses,
        COUNTER_constant_operand_misses, COUNTER_constant_load_misses, COUNTER_l2_fetch_sectors,
        COUNTER_l2_fetch_hits,
    };
    const double blocks =
        times.instructions * ratio(periods->warp_instructions, timed->warp_instructions);
    Counters counters;
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        counters.values[i] = scaled(timed->values[i], blocks);
    for (size_t i = 0; i < G_N_ELEMENTS(misses); i++)
        counters.values[misses[i]] = scaled(periods->values[misses[i]], times.instructions);
    counters.l2_read_hits =
        scaled(counters.l2_read_sectors, ratio(periods->l2_read_hits, periods->l2_read_sectors));
    counters.dram_requests = scaled(periods->dram_requests, times.traffic);
    counters.dram_row_hits = scaled(periods->dram_row_hits, times.traffic);
    counters.dram_read_bytes = scaled(periods->dram_read_bytes, times.traffic);
    counters.dram_write_bytes = scaled(periods->dram_write_bytes, times.traffic);
    counters.sm_active_cycles = scaled(periods->sm_active_cycles, times.cycles);
    counters.warp_active_cycles = scaled(periods->warp_active_cycles, times.cycles);
    return counters;
}

static void add_gap(Tally *sum, const Gap *gap, const Counters *timed, const Tally *periods,
                    Multiples times)
{
    Counters counters = scale_counters(timed, &periods->counters, times);
    const Work *work = &gap->work;
    const double unseen = ratio(gap->blocks, work->blocks);
    counters.blocks = gap->blocks;
    counters.thread_instructions = scaled(work->thread_instructions, unseen);
    counters.warp_instructions = 0;
    for (size_t i = 0; i < PIPE_COUNTERS; i++) {
        counters.values[FIRST_PIPE_COUNTER + i] = scaled(work->by_pipe[i], unseen);
        counters.warp_instructions += counters.values[FIRST_PIPE_COUNTER + i];
    }
    counters_add(&sum->counters, &counters);
    sum->cycle += scaled(periods->cycle, times.cycles);
    for (size_t i = 0; i < STALL_COUNT; i++)
        sum->stalls[i] += scaled(periods->stalls[i], times.cycles);
}

static uint64_t charged_slots(const Tally *tally)
{
    uint64_t slots = 0;
    for (size_t i = 0; i < STALL_COUNT; i++)
        slots += tally->stalls[i];
    return slots;
}

/* Slots are charged some time after they pass, so those of a period need not add up. */
static void balance_stalls(Tally *tally, uint64_t sub_cores)
{
    const uint64_t issued = tally->counters.warp_instructions;
    tally->cycle = MAX(tally->cycle, divide_up(issued, sub_cores));
    tally->stalls[STALL_selected] = 0;
    uint64_t charged = charged_slots(tally);
    uint64_t lost = tally->cycle * sub_cores - issued;
    for (size_t i = 0; i < STALL_COUNT && charged > 0; i++) {
        const uint64_t share = scaled(lost, ratio(tally->stalls[i], charged));
        charged -= tally->stalls[i];
        tally->stalls[i] = charged > 0 ? MIN(share, lost) : lost;
        lost -= tally->stalls[i];
    }
    tally->stalls[STALL_idle] += lost;
    tally->stalls[STALL_selected] = issued;
}

static void add_to_result(LaunchResult *result, const Config *config, Tally *gaps)
{
    balance_stalls(gaps, (uint64_t)config->sm_count * config->sm_sub_cores);
    const double work =
        1 + ratio(gaps->counters.warp_instructions, result->counters.warp_instructions);
    for (uint32_t pc = 0; pc < result->launch.code->length; pc++) {
        InstructionProfile *profile = &result->instructions[pc];
        const InstructionProfile before = *profile;
        for (size_t i = 0; i < PROFILE_COUNTS; i++)
            profile_counts(profile)[i] = scaled(profile_counts(profile)[i], work);
        for (size_t i = 0; i < STALL_COUNT; i++)
            profile->stalls[i] =
                scaled(before.stalls[i], 1 + ratio(gaps->stalls[i], result->stalls[i]));
    }
    result->cycles += gaps->cycle;
    counters_add(&result->counters, &gaps->counters);
    for (size_t i = 0; i < STALL_COUNT; i++)
        result->stalls[i] += gaps->stalls[i];
}

/* How far a gap's price moves when its periods start up to half a wave earlier. */
static Cycle spread_of(const Gap *gap, const Sample *sample, const Config *config)
{
    Cycle least = NEVER;
    Cycle most = 0;
    for (size_t mark = 1; mark < WAVE_MARKS; mark++) {
        const Tally periods = periods_like(gap, sample->waves, mark);
        const Cycle cycles = price(gap, &periods, sample, config);
        least = earlier(least, cycles);
        most = later(most, cycles);
    }
    return most - least;
}

static Tally latest_period(const Sample *sample)
{
    Tally period = {0};
    add_span(&period, &g_array_index(sample->waves, TimedWave, sample->waves->len - 2),
             WAVE_MARKS - 1);
    return period;
}

bool estimate_is_fetch_bound(const Sample *sample)
{
    const Tally period = latest_period(sample);
    return period.counters.icache_l0_misses > 0 &&
           ratio(period.stalls[STALL_no_instruction], charged_slots(&period)) > FETCH_BOUND;
}

bool estimate_is_unsteady(const Config *config, const Sample *sample)
{
    const guint last = sample->waves->len - 1;
    const Work *work = &g_array_index(sample->waves, TimedWave, last).work;
    const Gap wave = {.work = *work, .blocks = work->blocks, .follows = last - 1};
    const Tally periods = periods_like(&wave, sample->waves, WAVE_MARKS - 1);
    const Tally latest = latest_period(sample);
    const double cycles = (double)price(&wave, &periods, sample, config);
    const double drift = fabs((double)price(&wave, &latest, sample, config) - cycles);
    return MAX((double)spread_of(&wave, sample, config), drift) > UNSTEADY * cycles;
}

void estimate_gaps(LaunchResult *result, const Config *config, const Sample *sample)
{
    Tally sum = {0};
    for (guint i = 0; i < sample->gaps->len; i++) {
        const Gap *gap = &g_array_index(sample->gaps, Gap, i);
        const Tally periods = periods_like(gap, sample->waves, WAVE_MARKS - 1);
        add_gap(&sum, gap, &result->counters, &periods, compare(gap, &periods, sample, config));
        /* Each seam may shift the blocks' phases, for up to a quarter of a wave. */
        const uint64_t wave = (uint64_t)result->occupancy.blocks * config->sm_count;
        const double seam = ratio(gap->work.instructions * wave, gap->work.blocks) /
                            (double)MAX(periods.counters.warp_instructions, 1) / WAVE_MARKS;
        result->sampling.error += spread_of(gap, sample, config) + scaled(periods.cycle, seam);
    }
    result->sampling.skipped_blocks = sum.counters.blocks;
    if (sample->gaps->len > 0)
        add_to_result(result, config, &sum);
}
