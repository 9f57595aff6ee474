/* Prices the waves that a sampler skipped at the rate of similar waves that it timed.
 *
 * A wave's time has a part that goes with its instructions, and a part that goes with its traffic
 * to DRAM, which is the larger the busier DRAM is. Traffic is known from warming L2. That prices
 * the first waves, which write nothing back yet, and takes out the noise of DRAM's changing
 * backlog. */
#pragma once

#include "sim/engine.h"
#include "sim/sampling/survey.h"

enum {
    WAVE_MARKS = 4
};

/* The blocks of a wave run while those of the next are dispatched, one for each that ends. So the
 * time from one wave's last dispatch to the next one's is a whole period of the kernel's phases. */
typedef struct {
    Work work;
    bool settled;            /* the wave timed before it was like it */
    Tally marks[WAVE_MARKS]; /* after each quarter of its blocks had been dispatched */
} TimedWave;

/* Consecutive skipped waves. */
typedef struct {
    Work work; /* of the blocks that were looked at */
    uint64_t blocks;
    uint64_t warmed_instructions, warmed_bytes; /* while L2 was first filling */
    guint follows;                              /* this timed wave */
} Gap;

typedef struct {
    GArray *waves; /* of TimedWave */
    GArray *gaps;
    /* The last wave to warm L2 before the measured ones, if any did, and the traffic
     * that it causes, then or later. */
    Work steady;
    uint64_t steady_bytes, steady_written_bytes;
} Sample;

/* Whether blocks of these two kinds should take about the same time for each instruction. */
bool work_is_like(const Work *a, const Work *b);

/* Whether the price of a wave like the last one timed is still in doubt. Two must have been. */
bool estimate_is_unsteady(const Config *config, const Sample *sample);

/* Whether the latest period lost many issue slots to code that L0 does not hold. Two waves must
 * have been timed. */
bool estimate_is_fetch_bound(const Sample *sample);

/* Adds the gaps' cycles and counts to the result of the timed waves. */
void estimate_gaps(LaunchResult *result, const Config *config, const Sample *sample);
