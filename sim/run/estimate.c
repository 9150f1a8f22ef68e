/* Turns a program's estimate of its work into the packets and the memory of a run. */
#include "sim/run/estimate.h"

#include "models/platform/fabric.h"
#include "sim/run/build.h"

/* The bytes that the engine and a link model keep for each of these. They are fitted to the peak
 * memory of the runs in docs/large-runs.md. */
typedef struct {
    double rank, message, flow;
} record_bytes;

static const record_bytes LOGGP = {100, 215, 0}, FAIR = {150, 290, 165}, BUFFERED = {300, 480, 220};
static const double PROCESS_BYTES = 20e6, LANE_BYTES = 40;

static double peak_bytes(const fc_program *program, const fc_link_model *model, const fc_work *work)
{
    record_bytes each = model->has_buffers ? BUFFERED : model->shares_links ? FAIR : LOGGP;
    return PROCESS_BYTES + work->state_bytes + fc_program_endpoints(program) * each.rank +
           work->lanes * LANE_BYTES + work->in_flight * each.message + work->flows * each.flow;
}

/* The packet model moves a message in about 64 chunks, of at least a packet and at most a quarter
 * of a switch's buffer. */
static double packets_of(const fc_platform *platform, const fc_work *work)
{
    static const double CHUNKS_IN_MESSAGE = 64, CHUNKS_IN_BUFFER = 4, PACKET_BYTES = 4096;
    if (work->network_messages == 0)
        return 0;
    double bytes = work->network_bytes / work->network_messages,
           chunk_bytes = MIN(MAX(bytes / CHUNKS_IN_MESSAGE, PACKET_BYTES),
                             (double)platform->buffer_bytes / CHUNKS_IN_BUFFER);
    return work->network_messages * ceil(bytes / chunk_bytes);
}

static fc_shortcuts shortcuts_of(const fc_platform *platform, const fc_run_options *options)
{
    const fc_link_model *model = options->link_model;
    bool repeats = options->tolerance > 0 && !fc_noise_is_on(&platform->noise) &&
                   !(options->watches & FC_WATCH_TIMELINE);
    return (fc_shortcuts){.skips = repeats && model->allows_skipping,
                          .folds = repeats && model->allows_folding,
                          .condenses = model->allows_condensing};
}

/* Whether a call is thinned depends on its routes. Only a large one is worth a fabric to find out.
 */
static int thinning_factor(const fc_program *program, const fc_platform *platform,
                           const fc_placement *placement, const fc_run_options *options,
                           const fc_work *work)
{
    static const double MANY_MESSAGES = 1e6;
    if (!program->foresee_thinning || work->in_flight < MANY_MESSAGES ||
        !options->link_model->allows_abridging || options->watches ||
        options->solver == FC_SOLVER_SIMGRID || fc_noise_is_on(&platform->noise))
        return 1;
    fc_fabric *fabric = fc_fabric_new(platform, placement, options->seed);
    int factor = program->foresee_thinning(program, fabric, options->tolerance);
    fc_fabric_free(fabric);
    return factor;
}

static void thin(fc_work *work, int factor)
{
    static const double WITH_EARLIER_ATTEMPTS = 1.5; /* whose memory is not all used again */
    double kept = 1 - work->network_messages / work->simulated * (1 - 1.0 / factor);
    work->simulated *= kept;
    work->largest.simulated *= kept;
    work->in_flight *= MIN(WITH_EARLIER_ATTEMPTS * kept, 1);
    work->flows *= MIN(WITH_EARLIER_ATTEMPTS * kept, 1);
    work->network_messages /= factor;
}

fc_estimate fc_estimate_program(fc_program *program, const fc_platform *platform,
                                const fc_placement *placement, const fc_run_options *options)
{
    const fc_link_model *model = options->link_model;
    fc_work work = program->estimate(program, shortcuts_of(platform, options));
    double most_bytes = peak_bytes(program, model, &work);
    int factor = thinning_factor(program, platform, placement, options, &work);
    if (factor > 1)
        thin(&work, factor);
    return (fc_estimate){work, model->needs_real_paths ? packets_of(platform, &work) : 0,
                         peak_bytes(program, model, &work), most_bytes};
}

bool fc_estimate_scenario(const fc_platform *platform, const fc_value *scenario, bool is_for_fit,
                          fc_estimate *estimate)
{
    g_auto(fc_diagnostics) quiet = {0};
    fc_run_options options = fc_run_options_read(&quiet, scenario);
    const fc_link_model *model = fc_link_model_on(options.link_model, platform);
    options.link_model = model->while_unqueued ? model->while_unqueued : model;
    g_auto(fc_attempt) attempt = {.is_for_fit = is_for_fit,
                                  .is_observed = options.watches,
                                  .is_tolerance_given = fc_value_get(scenario, "tolerance")};
    g_autoptr(fc_placement) placement = NULL;
    g_autoptr(fc_program) program = fc_run_build(&quiet, platform, scenario, &attempt, &placement);
    if (program)
        *estimate = fc_estimate_program(program, platform, placement, &options);
    return program;
}
