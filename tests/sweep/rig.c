#include "tests/sweep/rig.h"

#include <signal.h>
#include <sys/wait.h>

static const char loads[] = ".kernel loads\n"
                            ".grid 8\n"
                            ".block 128\n"
                            ".buffer data 4096 f32 iota\n"
                            "S2R R0, SR_TID.X ; {write=0}\n"
                            "MOV R1, 0x20 ; {stall=5}\n"
                            "IMAD.WIDE R2, R0, R1, c[0x0][0x160] ; {stall=5 wait=0}\n"
                            "LDG.E R4, [R2.64] ; {stall=2 write=0}\n"
                            "FADD R4, R4, R4 ; {stall=5 wait=0}\n"
                            "EXIT ;\n";

static const char adds[] = ".kernel adds\n"
                           ".grid 8\n"
                           ".block 256\n"
                           "MOV R0, 0x40 ; {stall=5}\n"
                           "again: IADD3 R0, R0, -0x1, RZ ; {stall=5}\n"
                           "ISETP.NE.AND P0, PT, R0, RZ, PT ; {stall=13 yield}\n"
                           "@P0 BRA again ; {stall=5}\n"
                           "EXIT ;\n";

void rig_rewrite(Scratch *rig, const char *fields)
{
    g_autofree char *text = g_strdup_printf("return { %s }\n", fields);
    scratch_write(rig, "sweep.lua", text, -1);
}

Scratch *rig_new(const char *fields)
{
    Scratch *rig = scratch_new();
    scratch_write(rig, "loads.sass", loads, -1);
    scratch_write(rig, "adds.sass", adds, -1);
    rig_rewrite(rig, fields);
    return rig;
}

GPid rig_start(const char *const *argv)
{
    GPid pid;
    cr_assert(
        g_spawn_async(NULL, (char **)argv, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
                      NULL, NULL, &pid, NULL));
    return pid;
}

int rig_wait(GPid pid)
{
    int status;
    cr_assert_eq(waitpid(pid, &status, 0), pid);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

char *rig_read(Scratch *rig, const char *name)
{
    char *text = NULL;
    cr_assert(g_file_get_contents(scratch_path(rig, name), &text, NULL, NULL), "no %s", name);
    return text;
}

json_t *rig_json(Scratch *rig, const char *name)
{
    json_error_t error;
    json_t *json = json_load_file(scratch_path(rig, name), JSON_REJECT_DUPLICATES, &error);
    cr_assert_not_null(json, "%s: %s", name, error.text);
    return json;
}

json_t *cell(const json_t *results, const char *table, size_t row, const char *column)
{
    json_t *value = json_object_get(json_array_get(json_object_get(results, table), row), column);
    cr_assert_not_null(value, "no %s in row %zu of %s", column, row, table);
    return value;
}

uint32_t rig_count_runs(Scratch *rig, const char *folder)
{
    g_autofree char *path = g_build_filename(rig->folder, folder, "runs", NULL);
    g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
    uint32_t count = 0;
    for (const char *name; dir && (name = g_dir_read_name(dir));)
        count += g_str_has_suffix(name, ".json");
    return count;
}

void rig_await_runs(Scratch *rig, const char *folder, uint32_t runs, GPid pid)
{
    while (rig_count_runs(rig, folder) < runs) {
        cr_assert_eq(waitpid(pid, NULL, WNOHANG), 0, "it ended before %u runs", runs);
        g_usleep(1000);
    }
}

void rig_interrupt(Scratch *rig, const char *folder, uint32_t runs, int signal)
{
    const GPid pid = start_sweep(rig, "sweep.lua", "-o", folder, "-j2");
    rig_await_runs(rig, folder, runs, pid);
    kill(pid, signal);
    cr_assert_eq(rig_wait(pid), 128 + signal);
}

void expect_same_tables(Scratch *rig, const char *first, const char *second)
{
    const char *const names[] = {"results.csv",  "kernels.csv",   "points.csv", "axes.csv",
                                 "results.json", "manifest.json", "index.html"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *in_first = g_build_filename(first, names[i], NULL);
        g_autofree char *in_second = g_build_filename(second, names[i], NULL);
        g_autofree char *a = rig_read(rig, in_first);
        g_autofree char *b = rig_read(rig, in_second);
        cr_assert(g_str_equal(a, b), "%s and %s differ, in %s", in_first, in_second, rig->folder);
    }
}
