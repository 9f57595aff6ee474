/* A folder with small workloads, in which a test writes a sweep's file and runs it. */
#pragma once

#include "tests/support/process.h"
#include "tests/support/scratch.h"

#include <jansson.h>
#include <stdint.h>

/* Holds loads.sass and adds.sass, which take milliseconds, and sweep.lua: `return { FIELDS }`. */
Scratch *rig_new(const char *fields);
void rig_rewrite(Scratch *rig, const char *fields);

#define BOTH "workloads = { 'loads.sass', 'adds.sass' }, "
#define ONE "workloads = { 'loads.sass' }, "

/* `warpline sweep`, started in the rig's folder: to its end, or in the background. */
#define SWEEP_ARGV(rig, ...)                                                                     \
    (const char *const[])                                                                        \
    {                                                                                            \
        "env", "--default-signal=INT", "-C", (rig)->folder, WARPLINE, "sweep", __VA_ARGS__, NULL \
    }
#define run_sweep(rig, ...) process_run(SWEEP_ARGV(rig, __VA_ARGS__), NULL)
#define start_sweep(rig, ...) rig_start(SWEEP_ARGV(rig, __VA_ARGS__))
GPid rig_start(const char *const *argv);
int rig_wait(GPid pid);

/* The same, for one that must end with this status and print this. */
#define expect_sweep(rig, status, printed, ...)                            \
    do {                                                                   \
        g_autoptr(Process) swept = run_sweep(rig, __VA_ARGS__);            \
        assert_status(swept, status);                                      \
        g_autofree char *said = g_strconcat(swept->out, swept->err, NULL); \
        assert_contains(said, printed);                                    \
    } while (0)

char *rig_read(Scratch *rig, const char *name);
json_t *rig_json(Scratch *rig, const char *name);

/* A cell of results.json. */
json_t *cell(const json_t *results, const char *table, size_t row, const char *column);
#define cell_number(...) json_number_value(cell(__VA_ARGS__))
#define cell_text(...) json_string_value(cell(__VA_ARGS__))

/* The results that a sweep's folder holds. */
uint32_t rig_count_runs(Scratch *rig, const char *folder);

/* Waits until the folder holds that many results; the process must last so long. */
void rig_await_runs(Scratch *rig, const char *folder, uint32_t runs, GPid pid);

/* Starts sweep.lua, and ends it with a signal once the folder holds that many results. */
void rig_interrupt(Scratch *rig, const char *folder, uint32_t runs, int signal);

/* Two folders have the same tables and page, byte for byte. */
void expect_same_tables(Scratch *rig, const char *first, const char *second);
