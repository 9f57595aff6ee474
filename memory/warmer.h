/* Passes accesses through L2 outside simulated time. Each slice gets its own in order, but many at
 * once: the host's cache holds the tags of one slice, and not those of all. */
#pragma once

#include "memory/partitions.h"

typedef struct Warmer Warmer;

Warmer *warmer_new(Partitions *partitions);
void warmer_add(Warmer *warmer, WarmKind kind, uint64_t line, ByteMask bytes);

/* Frees it, and tells what was moved. Until then, L2 may lack some of the accesses. */
Warming warmer_finish(Warmer *warmer);
