/* Finds which shard of a study this copy of the command runs, from a flag or from its launcher. */
#include "cli/shard.h"

#include "base/limits.h"
#include "base/names.h"

typedef struct {
    int64_t index, count; /* a count of 0 when there is none */
} shard;

/* -1 for anything but a number. */
static int64_t number_in(const char *text)
{
    guint64 number = 0;
    return text && g_ascii_string_to_unsigned(text, 10, 0, INT_MAX, &number, NULL) ? (int64_t)number
                                                                                   : -1;
}

/* mpirun's variables are tried first, since Slurm's stay set when it runs inside a Slurm job.
 * SLURM_NTASKS is not tried in a batch script, which has it too but runs only once. */
static shard shard_of_launch(bool is_in_batch)
{
    static const char *const names[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                           {"PMI_RANK", "PMI_SIZE"},
                                           {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
                                           {"SLURM_PROCID", "SLURM_NTASKS"}};
    for (size_t i = 0; i < G_N_ELEMENTS(names) - is_in_batch; i++) {
        shard found = {number_in(g_getenv(names[i][0])), number_in(g_getenv(names[i][1]))};
        if (found.index >= 0 && found.index < found.count)
            return found;
    }
    return (shard){0, 0};
}

static shard shard_of_array(fc_diagnostics *diagnostics, fc_position at)
{
    int64_t id = number_in(g_getenv("SLURM_ARRAY_TASK_ID")),
            count = number_in(g_getenv("SLURM_ARRAY_TASK_COUNT")),
            least = MAX(number_in(g_getenv("SLURM_ARRAY_TASK_MIN")), 0),
            most = number_in(g_getenv("SLURM_ARRAY_TASK_MAX")),
            step = MAX(number_in(g_getenv("SLURM_ARRAY_TASK_STEP")), 1);
    if (id < 0 || count < 1)
        return (shard){0, 0};
    if (id < least || (most >= 0 && most != least + (count - 1) * step))
        fc_fail(diagnostics, at,
                "the job array is not one even range; submit one such as --array=0-15 or "
                "--array=0-30:2, or give each task its share as I/N");
    return (shard){(id - least) / step % count, count};
}

/* A lone copy in one of Slurm's allocations has the whole study as its share. */
static shard shard_of_environment(fc_diagnostics *diagnostics, fc_position at)
{
    shard array = shard_of_array(diagnostics, at);
    shard launch =
        shard_of_launch(array.count > 0 || g_strcmp0(g_getenv("ENVIRONMENT"), "BATCH") == 0);
    if (array.count == 0 && launch.count == 0 && !g_getenv("SLURM_JOB_ID"))
        fc_fail(diagnostics, at,
                "this is not under srun, mpirun or a Slurm job array; give the share as I/N");
    return (shard){array.index * MAX(launch.count, 1) + launch.index,
                   MAX(array.count, 1) * MAX(launch.count, 1)};
}

/* N/N is 0/N, so that the shards may be counted from 0 or from 1. */
void fc_shard_read(fc_diagnostics *diagnostics, const fc_value *flag, fc_sweep_options *options)
{
    if (!fc_read_scalar(diagnostics, flag, NULL))
        return;
    g_auto(GStrv) halves = g_strsplit(flag->text, "/", 2);
    shard own = fc_name_equal(flag->text, "auto")
                    ? shard_of_environment(diagnostics, flag->at)
                    : (shard){number_in(halves[0]), number_in(halves[0] ? halves[1] : NULL)};
    if (own.index < 0 || own.index > own.count || own.count < 1 || own.count > FC_MAX_POINTS)
        fc_fail(diagnostics, flag->at, "'%s' is no share; write auto, or one such as 3/8",
                flag->text);
    if (fc_is_ok(diagnostics)) {
        options->shard = own.index == own.count ? 0 : (int)own.index;
        options->shards = (int)own.count;
    }
}
