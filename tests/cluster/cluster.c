/* Sweeps through a real Slurm, which with-slurm starts: one node of 4 CPUs, and arrays of 4 tasks.
 */
#include "tests/sweep/rig.h"

#include <signal.h>

/* Never submit to somebody's own cluster. */
static void require_own_slurm(void)
{
    cr_assert(g_getenv("WARPLINE_TEST_SLURM"), "run this through tests/cluster/with-slurm");
}

TestSuite(cluster, .init = require_own_slurm, .timeout = 240);

/* Returns the most tasks that were seen running at once. */
static uint32_t await_jobs(Scratch *rig, const char *folder)
{
    uint32_t most = 0;
    for (;; g_usleep(G_USEC_PER_SEC / 4)) {
        g_autoptr(Process) queue = run_program("squeue", "-h", "-r", "-o", "%T");
        assert_status(queue, 0);
        if (!*queue->out)
            break;
        uint32_t running = 0;
        for (const char *at = queue->out; (at = strstr(at, "RUNNING")); at++)
            running++;
        most = MAX(most, running);
    }
    expect_sweep(rig, 0, "Slurm has no jobs left", folder, "--status");
    return most;
}

Test(cluster, a_thousand_points_give_one_table_here_there_and_interrupted)
{
    g_autoptr(Scratch) rig = rig_new(
        ONE
        "cost = function(p) return p['sm.count'] end, set = { ['l2.size'] = '768KiB' }, "
        "points = grid { axis('sm.count', range(1, 10)), axis('l2.latency', range(10, 100, 10)), "
        "axis('crossbar.latency', range(10, 100, 10)) }");
    expect_sweep(rig, 0, "Did 1000 runs", "sweep.lua", "-o", "here");

    for (uint32_t runs = 1; runs < 1000; runs += 300)
        rig_interrupt(rig, "killed", runs, SIGKILL);
    expect_sweep(rig, 0, "1000 of 1000", "sweep.lua", "-o", "killed");
    expect_same_tables(rig, "here", "killed");

    const char *there = "it's 100% there";
    expect_sweep(rig, 0, "1000 runs as 10 tasks, in job arrays", "sweep.lua", "-o", there,
                 "--slurm", "--per-task=100", "-j2");
    cr_expect_eq(await_jobs(rig, there), 2);
    expect_same_tables(rig, "here", there);
}

Test(cluster, jobs_carry_the_limits_and_survive_being_cancelled)
{
    g_autoptr(Scratch) rig = rig_new(BOTH "points = axis('sm.max_warps', { 48, 4 })");
    expect_sweep(rig, 1, "partition", "sweep.lua", "--slurm", "--partition=none");
    expect_sweep(rig, 0, "4 runs as 4 tasks", "sweep.lua", "--slurm", "--partition=other",
                 "--time=90s", "--memory=300M", "--sbatch=--hold");
    g_autoptr(Process) queue = run_program("squeue", "-h", "-o", "%P %l %m %K");
    assert_contains(queue->out, "other 2:00 300M 0-3\n");
    expect_sweep(rig, 0, "0 of 4 runs are done; 4 missing.\nSlurm has 0 jobs running and 5 waiting",
                 "sweep", "--status");
    expect_sweep(rig, 2, "Slurm still has jobs", "sweep.lua", "--slurm");

    g_autoptr(Process) cancel = run_program("scancel", "--partition=other");
    await_jobs(rig, "sweep");
    expect_sweep(rig, 0, "4 runs as 2 tasks", "sweep", "--slurm", "--per-task=2");
    await_jobs(rig, "sweep");
    expect_sweep(rig, 1, "Did 4 runs", "sweep.lua", "-o", "here");
    expect_same_tables(rig, "here", "sweep");
}
