/* Chooses the curves to fit on, and takes them through the stages. */
#include "validate/calibrate/calibration.h"

#include "base/names.h"
#include "sim/network/link_models.h"
#include "sim/study/scenario.h"
#include "validate/calibrate/nccl_fit.h"
#include "validate/calibrate/record.h"
#include "validate/diagnose/draft.h"
#include "validate/diagnose/hosts.h"

/* The groups of curves, one for each stage. */
enum { BETWEEN_PAIRS, INSIDE_PAIRS, MPI_COLLECTIVES, NCCL_COLLECTIVES, TRAINING, MD, GROUP_COUNT };

static bool is_marked(const fc_curve *curve, const char *use)
{
    return fc_curve_metadata(curve, "use") && fc_name_equal(fc_curve_metadata(curve, "use"), use);
}

static bool is_paired(const fc_curve *curve)
{
    return fc_curve_collective(curve) && fc_curve_collective(curve)->paired;
}

static bool is_on_device(const fc_curve *curve)
{
    return fc_curve_metadata(curve, "buffers") &&
           fc_name_equal(fc_curve_metadata(curve, "buffers"), "device");
}

/* A manifest says which logs are for fitting. Otherwise those of more than two nodes are kept for
 * testing, unless there are no others. */
static GPtrArray *choose_curves(fc_diagnostics *diagnostics, const GPtrArray *curves)
{
    bool any_marked = false, any_small = false;
    for (guint i = 0; i < curves->len; i++) {
        const fc_curve *curve = curves->pdata[i];
        fc_read_choice(diagnostics, curve->metadata, "use", "test fit", 0);
        any_marked |= is_marked(curve, "fit");
        any_small |= !is_marked(curve, "test") && !curve->workload && fc_curve_nodes(curve) <= 2;
    }
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < curves->len; i++) {
        fc_curve *curve = curves->pdata[i];
        if (any_marked ? !is_marked(curve, "fit") : is_marked(curve, "test"))
            continue;
        if (!any_marked && any_small && !curve->workload && fc_curve_nodes(curve) > 2)
            fc_warn(diagnostics, curve->at,
                    "left for 'validate' to test on, since it ran on more than two nodes; "
                    "'use: fit' in a manifest fits on it");
        else
            g_ptr_array_add(chosen, curve);
    }
    return chosen;
}

/* Why a curve would mislead a fit that has the others; NULL when it would not. */
static const char *objection_to(const fc_curve *curve, const GPtrArray *all, const bool *under_nccl,
                                bool is_nccl)
{
    const char *window = fc_curve_metadata(curve, "window");
    bool goes_in_turn =
        is_paired(curve) &&
        (fc_collective_id_of(fc_curve_collective(curve)) == FC_PINGPONG || !g_strcmp0(window, "1"));
    if (curve->recorded)
        return "a trace tests a platform, through 'validate'";
    if (goes_in_turn && fc_curve_ranks(curve) > 2)
        return "the time of several pairs' ping-pongs depends on whether they drift apart";
    for (guint i = 0; i < all->len; i++) {
        const fc_curve *other = all->pdata[i];
        if (!is_nccl && !under_nccl[i] && !other->workload && is_on_device(curve) &&
            !is_on_device(other))
            return "MPI has one set of costs, and these are fitted to the logs on host buffers";
        if (is_nccl && fc_curve_missed_fast_path(curve, other))
            return "its debug lines show sockets, or no GPUDirect or NVLink between hosts, unlike "
                   "those of other logs";
        if (curve->below_mpi && !other->below_mpi && is_paired(other) &&
            fc_curve_nodes(other) == fc_curve_nodes(curve))
            return "it ran below MPI, and other logs measure the same link through MPI";
    }
    return NULL;
}

/* Puts each curve into the group of its stage. This also checks that the platform can run it. */
static void sort_curves(const fc_calibration *self, const GPtrArray *curves, GPtrArray **groups)
{
    g_autofree bool *under_nccl = g_new0(bool, curves->len);
    for (guint i = 0; i < curves->len && fc_is_ok(self->diagnostics); i++) {
        g_auto(fc_trials) trials = fc_trials_new();
        fc_trials_add(self->diagnostics, &trials, curves->pdata[i], self->platform, self->settings,
                      INFINITY);
        under_nccl[i] = trials.study->len &&
                        json_object_get(fc_study_point(trials.study, 0)->result, "protocol");
    }
    for (guint i = 0; i < curves->len && fc_is_ok(self->diagnostics); i++) {
        fc_curve *curve = curves->pdata[i];
        const char *objection = objection_to(curve, curves, under_nccl, under_nccl[i]);
        int group = !g_strcmp0(fc_curve_metadata(curve, "collective"), "md") ? MD
                    : curve->workload                                        ? TRAINING
                    : under_nccl[i]                                          ? NCCL_COLLECTIVES
                    : !is_paired(curve)                                      ? MPI_COLLECTIVES
                    : fc_curve_nodes(curve) == 1                             ? INSIDE_PAIRS
                                                                             : BETWEEN_PAIRS;
        /* NCCL has no ping-pong or stream, so these ran on MPI whatever the platform's default. */
        if (group <= INSIDE_PAIRS && !fc_curve_metadata(curve, "library"))
            fc_value_set_text(&curve->metadata, "library", "mpi", curve->at);
        if (objection)
            fc_warn(self->diagnostics, curve->at, "left out of the fit: %s", objection);
        else
            g_ptr_array_add(groups[group], curve);
    }
}

/* Decides where the next stages' values go: to the platform's top level, or to the entry of its
 * `libraries` for the curve's library. An entry is used if one exists, if the platform's default
 * library is of the other kind, or for MPI on a machine with GPUs. The measured release becomes the
 * default library unless that is of the other kind. */
static void select_library(fc_calibration *self, const fc_curve *curve, bool is_nccl)
{
    g_autoptr(fc_platform) measured = fc_calibration_platform(self, curve);
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_platform) plain = fc_platform_read(&quiet, self->platform);
    g_clear_pointer(&self->library, g_free);
    if (!measured || !plain)
        return;
    const char *name = is_nccl ? measured->library.nccl_name : measured->library.mpi_name,
               *given = fc_curve_metadata(curve, "library");
    bool is_own = plain->library.kind == (is_nccl ? FC_NCCL : FC_MPI) ||
                  !fc_value_get(self->platform, "library");
    if (is_own && given &&
        (strpbrk(given, "0123456789") || !fc_value_get(self->platform, "library") ||
         g_strcmp0(name, is_nccl ? plain->library.nccl_name : plain->library.mpi_name) != 0))
        fc_value_set_text(&self->platform, "library", name, FC_NOWHERE);
    const fc_value *entries = fc_value_get(self->platform, "libraries");
    const char *entry = NULL, *buffers = measured->node.device_buffers ? "device" : "host";
    for (guint i = 0; i < fc_value_count(entries); i++)
        if (fc_library_covers(fc_value_key(entries, i)->text, name))
            entry = fc_value_key(entries, i)->text;
    if (!entry && !is_own) {
        /* The first entry of a kind names the release that "mpi" or "nccl" stands for. */
        self->library = g_strdup(name);
        fc_calibration_set_text(self, "buffers", buffers);
        g_free(self->library);
    }
    if (!entry && (!is_own || (!is_nccl && plain->node.device.is_gpu)))
        entry = is_nccl ? "nccl" : "mpi";
    self->library = g_strdup(entry);
    if (!is_nccl && plain->node.device.is_gpu)
        fc_calibration_set_text(self, "buffers", buffers);
    /* The links that are fitted to such logs include it. */
    if (!is_nccl && measured->node.device_buffers)
        fc_calibration_set_text(self, "nodes.device_overhead", "0");
}

static void announce(const fc_calibration *self, const GPtrArray *curves, const char *stage)
{
    if (self->listener && curves->len && fc_is_ok(self->diagnostics))
        self->listener(stage);
}

static void run_mpi_stages(fc_calibration *self, GPtrArray **groups)
{
    announce(self, groups[BETWEEN_PAIRS], "fitting the link between nodes");
    fc_calibrate_link(self, groups[BETWEEN_PAIRS], false);
    announce(self, groups[INSIDE_PAIRS], "fitting the link inside a node");
    fc_calibrate_link(self, groups[INSIDE_PAIRS], true);
    announce(self, groups[MPI_COLLECTIVES], "fitting the MPI collectives");
    fc_calibrate_mpi(self, groups[MPI_COLLECTIVES], groups[INSIDE_PAIRS]->len == 0,
                     groups[BETWEEN_PAIRS]->len == 0);
    g_autoptr(GPtrArray) pairs = g_ptr_array_new(), all = g_ptr_array_new();
    g_ptr_array_extend(pairs, groups[BETWEEN_PAIRS], NULL, NULL);
    g_ptr_array_extend(pairs, groups[INSIDE_PAIRS], NULL, NULL);
    g_autoptr(GPtrArray) sound =
        fc_curves_without_odd_points(self->diagnostics, pairs, FC_TOO_FAST_OR_SLOW);
    g_ptr_array_extend(all, sound, NULL, NULL);
    g_ptr_array_extend(all, groups[MPI_COLLECTIVES], NULL, NULL);
    announce(self, all, "finding the corrections");
    fc_calibrate_corrections(self, all);
}

/* The MPI curve that decides the library: the last that names one, or else the first. */
static const fc_curve *leading_mpi_curve(GPtrArray **groups)
{
    const fc_curve *found = NULL;
    for (int group = BETWEEN_PAIRS; group <= MPI_COLLECTIVES; group++)
        for (guint i = 0; i < groups[group]->len; i++) {
            const fc_curve *curve = groups[group]->pdata[i];
            const char *library = fc_curve_metadata(curve, "library");
            found = !found || (library && !fc_name_equal(library, "mpi")) ? curve : found;
        }
    return found;
}

static void run_stages(fc_calibration *self, GPtrArray **groups)
{
    if (leading_mpi_curve(groups)) {
        g_autoptr(fc_value) earlier = fc_calibration_take_corrections(self, false);
        select_library(self, leading_mpi_curve(groups), false);
        run_mpi_stages(self, groups);
        fc_calibration_warn_of_lost_corrections(self, earlier);
    }
    announce(self, groups[NCCL_COLLECTIVES], "fitting NCCL's costs");
    if (groups[NCCL_COLLECTIVES]->len) {
        g_autoptr(fc_value) earlier = fc_calibration_take_corrections(self, true);
        select_library(self, groups[NCCL_COLLECTIVES]->pdata[0], true);
        fc_calibrate_nccl(self, groups[NCCL_COLLECTIVES]);
        announce(self, groups[NCCL_COLLECTIVES], "finding NCCL's corrections");
        fc_calibrate_corrections(self, groups[NCCL_COLLECTIVES]);
        fc_calibration_warn_of_lost_corrections(self, earlier);
    }
    g_clear_pointer(&self->library, g_free);
    announce(self, groups[TRAINING], "fitting the training runs");
    if (groups[TRAINING]->len)
        fc_calibrate_training(self, groups[TRAINING], groups[NCCL_COLLECTIVES]);
    if (groups[MD]->len)
        fc_calibrate_md(self, groups[MD]);
}

/* The `primitives` of an earlier calibration are wrong once the hardware that they timed has
 * changed. */
static void drop_stale_curves(fc_diagnostics *diagnostics, const fc_value *given,
                              fc_value **platform)
{
    static const char *const hardware[] = {"network.link", "network.transport", "nodes.internal",
                                           "nodes.pcie", "nodes.device"};
    for (size_t i = 0; i < G_N_ELEMENTS(hardware) && fc_value_get(*platform, "primitives"); i++)
        if (fc_value_at(given, hardware[i])) {
            fc_warn(diagnostics, fc_value_at(given, hardware[i])->at,
                    "the platform's earlier primitives are left out, since they were "
                    "measured before this change");
            fc_value_set(platform, "primitives", NULL);
        }
}

/* Returns the platform with the settings applied, and leaves in `one` those settings that are not
 * the platform's. The entries of `libraries` are kept as entries, and not laid over the other keys.
 */
static fc_value *apply_settings(fc_diagnostics *diagnostics, const fc_value *named,
                                const fc_value *settings, fc_case *one)
{
    g_autoptr(fc_value) given = fc_value_new(FC_MAP, FC_NOWHERE);
    g_autoptr(fc_value) platform = fc_platform_resolve_noting(diagnostics, named, given);
    g_autoptr(fc_value) whole = fc_value_ref(platform);
    g_autoptr(fc_value) scenario = NULL;
    g_autoptr(fc_value) others = fc_value_ref(settings);
    if (!platform)
        return NULL;
    fc_value_set(&platform, "libraries", NULL);
    fc_value_set(&others, "platform", NULL);
    fc_value_set(&scenario, "platform", platform);
    *one = fc_case_only(diagnostics, scenario, others);
    fc_value *start = fc_value_ref(one->platform);
    if (!start)
        return NULL;
    fc_settings_override(diagnostics, &whole, one->settings, FC_OF_PLATFORM | FC_OF_LIBRARIES);
    fc_value_set(&start, "libraries", fc_value_get(whole, "libraries"));
    fc_settings_apply(&given, one->settings, FC_OF_PLATFORM);
    drop_stale_curves(diagnostics, given, &start);
    return start;
}

/* The platform that the flags or a manifest name, or else a draft. NULL after an error. */
static fc_value *choose_platform(fc_calibration *self, const fc_logs *logs,
                                 const fc_value *settings, const GPtrArray *curves)
{
    const fc_value *named =
        fc_value_get(settings, "platform") ? fc_value_get(settings, "platform") : logs->platform;
    self->is_drafted = !named;
    if (!fc_is_ok(self->diagnostics))
        return NULL;
    return named ? fc_value_ref(named) : fc_draft_platform(self->diagnostics, logs->curves, curves);
}

/* The fit is made relative to the typical costs, so the fitted platform must keep them. */
static void keep_typical_costs(fc_calibration *self)
{
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_platform) platform =
        self->platform ? fc_platform_read(&quiet, self->platform) : NULL;
    if (platform)
        fc_typical_write(&platform->typical, &self->platform);
}

static void place_curves(const fc_calibration *self, const GPtrArray *curves)
{
    g_auto(fc_diagnostics) quiet = {0};
    bool has_own_nodes =
        self->platform && !self->is_drafted && !fc_value_get(self->settings, "placement");
    g_autoptr(fc_platform) platform =
        has_own_nodes ? fc_platform_read(&quiet, self->platform) : NULL;
    g_auto(fc_host_map) hosts = fc_host_map_new(platform, curves);
    fc_host_map_place(self->diagnostics, &hosts, curves);
}

/* Leaves in `curves` only those that were fitted on. */
static void fit_curves(fc_calibration *self, GPtrArray *curves)
{
    GPtrArray *groups[GROUP_COUNT];
    for (int i = 0; i < GROUP_COUNT; i++)
        groups[i] = g_ptr_array_new();
    sort_curves(self, curves, groups);
    if (fc_is_ok(self->diagnostics))
        run_stages(self, groups);
    g_ptr_array_set_size(curves, 0);
    for (int i = 0; i < GROUP_COUNT; i++)
        g_ptr_array_extend_and_steal(curves, groups[i]);
    if (curves->len == 0)
        fc_fail(self->diagnostics, FC_NOWHERE, "no log is left to fit on; the warnings say why");
    if (fc_is_ok(self->diagnostics))
        fc_calibrate_primitives(self, curves);
}

json_t *fc_calibrate(fc_diagnostics *diagnostics, const fc_logs *logs, const fc_value *settings,
                     int threads, fc_stage_listener *listener, fc_value **fitted)
{
    g_autoptr(GPtrArray) curves = choose_curves(diagnostics, logs->curves);
    const fc_link_model *link_model =
        fc_link_model_named(fc_read_text(diagnostics, settings, "link_model", ""));
    if (link_model && link_model->uses_primitives)
        fc_fail(diagnostics, fc_value_get(settings, "link_model")->at,
                "every calibration stores the curves of primitives; leave the link model out");
    if (curves->len == 0)
        fc_fail(diagnostics, FC_NOWHERE, "every log is marked 'use: test'; mark some 'use: fit'");
    g_autoptr(json_t) parameters = json_array(), misses = json_object();
    fc_calibration self = {.diagnostics = diagnostics,
                           .parameters = parameters,
                           .misses = misses,
                           .threads = threads,
                           .listener = listener};
    g_autoptr(fc_value) start = choose_platform(&self, logs, settings, curves);
    if (!fc_is_ok(diagnostics))
        return NULL;
    g_auto(fc_case) one = {0};
    self.platform = apply_settings(diagnostics, start, settings, &one);
    self.settings = one.scenario;
    keep_typical_costs(&self);
    place_curves(&self, logs->curves);
    fit_curves(&self, curves);
    announce(&self, curves, "checking the fit against the logs");
    json_t *report = fc_is_ok(diagnostics) ? fc_calibration_record(&self, curves) : NULL;
    /* The description of the platform that it started from may no longer hold. */
    if (report && !self.is_drafted) {
        g_autofree char *description =
            g_strconcat("Calibrated, starting from ",
                        fc_read_text(diagnostics, self.platform, "name", "custom"), NULL);
        fc_value_set_text(&self.platform, "description", description, FC_NOWHERE);
    }
    *fitted = report ? fc_platform_detach(self.platform) : NULL;
    fc_value_unref(self.platform);
    return report;
}
