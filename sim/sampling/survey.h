/* Looks at blocks without timing them: how much work they hold, and what they leave in L2. */
#pragma once

#include "memory/partitions.h"
#include "sim/core/kernel.h"

enum {
    FIRST_PIPE_COUNTER = COUNTER_alu_instructions,
    PIPE_COUNTERS = COUNTER_control_instructions - FIRST_PIPE_COUNTER + 1,
    SURVEY_MEMO_ENTRIES = 256
};

/* Of a piece, a block or many blocks. */
typedef struct {
    uint64_t instructions;
    uint64_t thread_instructions;
    uint64_t by_pipe[PIPE_COUNTERS];
    uint64_t sectors;   /* roughly, of all accesses */
    uint64_t scattered; /* accesses that follow no pattern */
    uint64_t links;     /* to other warps, through polled memory */

    uint64_t blocks;
    uint64_t length;  /* the instructions of each block's longest warp, summed */
    uint64_t longest; /* the most of those in one block */
} Work;

void work_add(Work *sum, const Work *work);

typedef struct {
    const Kernel *kernel;
    Partitions *partitions;
    uint64_t digest; /* of every block measured so far */
    uint64_t bytes;  /* in their pieces */
    /* The warps of a regular kernel differ only in the origin of their addresses. */
    struct {
        uint64_t hash;
        Work work;
    } memo[SURVEY_MEMO_ENTRIES];
} Survey;

/* Free it with g_free. */
Survey *survey_new(const Kernel *kernel, Partitions *partitions);

/* Both leave their blocks rewound. The first adds to *work. The second passes the blocks' global
 * accesses through L2, outside simulated time. */
bool survey_measure(Survey *survey, TraceBlock *block, Work *work, GError **error);
bool survey_warm(const Survey *survey, const GPtrArray *blocks, Warming *moved, GError **error);
