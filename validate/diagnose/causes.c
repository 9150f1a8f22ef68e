/* Simulates a few of a log's sizes again under each change that is known to slow machines down. */
#include "validate/diagnose/causes.h"

#include "base/names.h"
#include "models/collective/registry.h"
#include "sim/study/scenario.h"

/* How many of the slow sizes, and of the other sizes, each change is simulated on. */
enum { MOST_SLOW = 4, MOST_OTHERS = 2 };

/* A change explains a log if the mean |log(predicted / measured)| falls below EXPLAINS, and below
 * half of what it was. Changes within the share TELLS_APART of that limit are equally good. */
static const double EXPLAINS = 0.22, TELLS_APART = 0.2;

typedef struct {
    char *name;
    bool only_where_slow; /* a library may choose another algorithm for some sizes alone */
    guint first;          /* of its trials */
    double misfit;
} change;

typedef struct {
    const fc_inquiry *inquiry;
    fc_curve curve; /* with the chosen samples, the slow ones first */
    guint slow_count;
    double slow_misfit, others_misfit; /* the summed errors of each kind, without a change */
    fc_trials trials;
    GArray *changes;
} search;

/* Adds the trials of a change, which is a list of keys and values that ends with NULL. Takes
 * `name`. A change that the platform cannot have is dropped. */
static void try_change(search *self, char *name, const char *const *settings)
{
    g_autoptr(fc_value) all = fc_value_ref(self->inquiry->settings);
    for (const char *const *pair = settings; *pair; pair += 2)
        fc_settings_add(&all, pair[0], pair[1]);
    g_auto(fc_diagnostics) quiet = {0};
    change one = {name, !strcmp(settings[0], "algorithm"), self->trials.trials->len, INFINITY};
    guint points = self->trials.study->len;
    fc_trials_add(&quiet, &self->trials, &self->curve, self->inquiry->platform, all, 0);
    if (fc_is_ok(&quiet)) {
        g_array_append_val(self->changes, one);
        return;
    }
    g_array_set_size(self->trials.study, points);
    g_array_set_size(self->trials.trials, one.first);
    g_free(name);
}

#define TRY(self, name, ...) try_change(self, name, (const char *const[]){__VA_ARGS__, NULL})

static void try_network(search *self, const fc_platform *platform)
{
    const fc_link *link = platform->link;
    int nics = platform->node.nics;
    if (nics > 1)
        TRY(self, g_strdup("a rail missing"), "nodes.nics", fc_format_exact(nics - 1).text);
    if (nics > 3)
        TRY(self, g_strdup("half of the rails missing"), "nodes.nics",
            fc_format_exact(floor(nics / 2.0)).text);
    if (nics > 2)
        TRY(self, g_strdup("only one rail in use"), "nodes.nics", "1");
    for (int share = 2; share <= 4; share *= 2) {
        g_autofree char *rate =
            g_strconcat(fc_format_exact(link->bandwidth_Bps / share).text, "B/s", NULL);
        TRY(self, g_strdup_printf("links at %s of their rate", share == 2 ? "half" : "a quarter"),
            "network.link.bandwidth", rate);
    }
    if (!strcmp(link->transport, "rdma"))
        TRY(self, g_strdup("TCP instead of RDMA"), "network.transport",
            strcmp(link->family, "infiniband") != 0 ? "tcp" : "ipoib");
    if (platform->node.device_buffers && !platform->node.staged)
        TRY(self, g_strdup("GPUDirect RDMA off"), "nodes.gpudirect", "false",
            platform->node.pcie ? NULL : "nodes.pcie", "pcie4");
}

static void try_algorithms(search *self, const json_t *result)
{
    const fc_collective *collective = fc_curve_collective(&self->curve);
    for (const fc_algorithm *const *row = fc_algorithms; *row && collective && !collective->paired;
         row++)
        if ((*row)->collective == fc_collective_id_of(collective) &&
            !(*row)->nccl == !json_object_get(result, "protocol"))
            TRY(self, g_strdup_printf("the algorithm %s", (*row)->name), "algorithm", (*row)->name);
}

/* Picks a few samples whose `is_slow` is `wanted`, evenly spaced from the largest size down. */
static void choose_samples(search *self, const fc_trials *trials, guint first, guint end,
                           const bool *is_slow, bool wanted)
{
    guint count = 0, most = wanted ? MOST_SLOW : MOST_OTHERS;
    for (guint i = first; i < end; i++)
        count += is_slow[i - first] == wanted;
    guint stride = MAX((count + most - 2) / MAX(most - 1, 1), 2) - (count <= most);
    for (guint i = end, seen = 0; i-- > first;)
        if (is_slow[i - first] == wanted && (seen++ % stride == 0 || seen == count)) {
            g_array_append_val(self->curve.samples, fc_trials_at(trials, i)->sample);
            *(wanted ? &self->slow_misfit : &self->others_misfit) +=
                fabs(log1p(fc_trials_error(trials, i)));
        }
}

/* The mean error that a change leaves at the slow sizes. At the other sizes, it is charged only for
 * doing worse than the unchanged platform. */
static double misfit_of(const search *self, const change *one)
{
    double slow = 0, others = 0;
    for (guint i = 0; i < self->curve.samples->len; i++) {
        if (!fc_point_is_finished(fc_trials_point(&self->trials, one->first + i)))
            return INFINITY;
        *(i < self->slow_count ? &slow : &others) +=
            fabs(log1p(fc_trials_error(&self->trials, one->first + i)));
    }
    return (slow + (one->only_where_slow ? 0 : MAX(others - self->others_misfit, 0))) /
           self->slow_count;
}

static int compare_misfits(const void *left, const void *right)
{
    double a = ((const change *)left)->misfit, b = ((const change *)right)->misfit;
    return (a > b) - (a < b);
}

static void clear_change(void *one)
{
    g_free(((change *)one)->name);
}

json_t *fc_causes_find(const fc_inquiry *inquiry, const fc_trials *trials, guint first, guint end,
                       const bool *is_slow)
{
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(fc_sample));
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(change));
    g_array_set_clear_func(changes, clear_change);
    search self = {inquiry, *fc_trials_at(trials, first)->curve, 0, 0, 0, fc_trials_new(), changes};
    self.curve.samples = samples;
    choose_samples(&self, trials, first, end, is_slow, true);
    self.slow_count = samples->len;
    choose_samples(&self, trials, first, end, is_slow, false);

    const fc_point *point = fc_trials_point(trials, first);
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_platform) platform = fc_platform_read(&quiet, point->platform);
    int nodes = fc_result_domains(point->result);
    if (nodes > 1)
        try_network(&self, platform);
    if (fc_json_get_number(point->result, "ranks") > nodes &&
        fc_name_equal(platform->node.internal->family, "nvlink") && platform->node.domain_size == 1)
        TRY(&self, g_strdup("PCIe instead of NVLink"), "nodes.internal", "pcie4");
    try_algorithms(&self, point->result);
    if (changes->len)
        fc_sweep_run(&quiet, self.trials.study, inquiry->options);
    change *all = (change *)(void *)changes->data;
    for (guint i = 0; i < changes->len; i++)
        all[i].misfit = misfit_of(&self, &all[i]);
    fc_trials_clear(&self.trials);
    g_array_sort(changes, compare_misfits);
    double most = MIN(EXPLAINS, self.slow_misfit / self.slow_count / 2);
    json_t *names = json_array();
    for (guint i = 0; i < changes->len && all[0].misfit < most &&
                      all[i].misfit < all[0].misfit + TELLS_APART * most;
         i++)
        json_array_append_new(names, json_string(all[i].name));
    return names;
}
