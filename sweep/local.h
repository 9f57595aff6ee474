/* Does runs on this machine. */
#pragma once

#include "sweep/ledger.h"

typedef struct {
    JobLimits limits;
    bool retry; /* runs that failed before */
} RunOptions;

typedef struct {
    uint32_t runs;            /* done by us, rather than by another process */
    double simulated_seconds; /* their time in the simulator, added up */
} Effort;

/* Returns once each of these runs, a list of uint32_t, is done or has failed. One that another
 * process has claimed is waited for. A caught Ctrl-C ends the runs in flight, and leaves the rest.
 * It fails only if a result cannot be stored. */
bool local_run(Ledger *ledger, const GArray *runs, const RunOptions *options, Effort *effort,
               GError **error);
