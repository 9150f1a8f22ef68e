/* Which share of a study this copy of the command takes: as a flag says, or as its launcher does.
 */
#include "cli/shard.h"

#include "base/limits.h"
#include "base/names.h"

typedef struct {
    int64_t index, count; /* a count of 0 when there is none */
} share;

/* -1 for anything but a number. */
static int64_t number_in(const char *text)
{
    guint64 number = 0;
    return text && g_ascii_string_to_unsigned(text, 10, 0, INT_MAX, &number, NULL) ? (int64_t)number
                                                                                   : -1;
}

/* mpirun inside a Slurm job leaves Slurm's variables standing, so its own come first. A batch
 * script has SLURM_NTASKS though it runs once, which matters in an array. */
static share share_of_launch(bool is_in_array)
{
    static const char *const names[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                           {"PMI_RANK", "PMI_SIZE"},
                                           {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
                                           {"SLURM_PROCID", "SLURM_NTASKS"}};
    for (size_t i = 0; i < G_N_ELEMENTS(names) - is_in_array; i++) {
        share found = {number_in(g_getenv(names[i][0])), number_in(g_getenv(names[i][1]))};
        if (found.index >= 0 && found.index < found.count)
            return found;
    }
    return (share){0, 0};
}

static share share_of_array(fc_diagnostics *diagnostics, fc_position at)
{
    int64_t id = number_in(g_getenv("SLURM_ARRAY_TASK_ID")),
            count = number_in(g_getenv("SLURM_ARRAY_TASK_COUNT")),
            least = MAX(number_in(g_getenv("SLURM_ARRAY_TASK_MIN")), 0),
            most = number_in(g_getenv("SLURM_ARRAY_TASK_MAX")),
            step = MAX(number_in(g_getenv("SLURM_ARRAY_TASK_STEP")), 1);
    if (id < 0 || count < 1)
        return (share){0, 0};
    if (id < least || (most >= 0 && most != least + (count - 1) * step))
        fc_fail(diagnostics, at,
                "the job array is not one even range; submit one such as --array=0-15");
    return (share){(id - least) / step % count, count};
}

static share share_of_environment(fc_diagnostics *diagnostics, fc_position at)
{
    share array = share_of_array(diagnostics, at), launch = share_of_launch(array.count > 0);
    if (array.count == 0 && launch.count == 0)
        fc_fail(diagnostics, at,
                "this is not under srun, mpirun or a Slurm job array; give the share as I/N");
    return (share){array.index * MAX(launch.count, 1) + launch.index,
                   MAX(array.count, 1) * MAX(launch.count, 1)};
}

/* N/N is 0/N, so that the shares may be counted from 0 or from 1. */
void fc_shard_read(fc_diagnostics *diagnostics, const fc_value *flag, fc_sweep_options *options)
{
    if (!fc_read_scalar(diagnostics, flag, NULL))
        return;
    g_auto(GStrv) halves = g_strsplit(flag->text, "/", 2);
    share own = fc_name_equal(flag->text, "auto")
                    ? share_of_environment(diagnostics, flag->at)
                    : (share){number_in(halves[0]), number_in(halves[0] ? halves[1] : NULL)};
    if (own.index < 0 || own.index > own.count || own.count < 1 || own.count > FC_MAX_POINTS)
        fc_fail(diagnostics, flag->at, "'%s' is no share; write auto, or one such as 3/8",
                flag->text);
    if (fc_is_ok(diagnostics)) {
        options->shard = own.index == own.count ? 0 : (int)own.index;
        options->shards = (int)own.count;
    }
}
