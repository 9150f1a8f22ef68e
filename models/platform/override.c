/* Updates the keys of a platform that depend on those that the user overrides. */
#include "models/platform/override.h"

#include <string.h>

#include "base/names.h"
#include "models/link/measured.h"
#include "models/link/transport.h"
#include "models/platform/platform.h"

typedef struct {
    fc_diagnostics *diagnostics;
    const fc_value *before;
    fc_value *given; /* the user's overrides, and those that they imply */
    fc_value **after;
} override;

static bool says(const fc_value *tree, const char *path, const char *word)
{
    const fc_value *value = fc_value_at(tree, path);
    return value && value->text && fc_name_equal(value->text, word);
}

/* `transport_path` is NULL for a link inside a node. */
static void follow_link(const override *self, const char *path, const char *transport_path)
{
    const fc_value *trees[] = {self->before, self->given, *self->after};
    fc_link_trees keys[G_N_ELEMENTS(trees)];
    for (size_t i = 0; i < G_N_ELEMENTS(trees); i++)
        keys[i] = (fc_link_trees){(fc_value *)fc_value_at(trees[i], path),
                                  transport_path ? (fc_value *)fc_value_at(trees[i], transport_path)
                                                 : NULL};
    if (!keys[2].link || (!keys[1].link && !keys[1].transport))
        return;
    fc_link_trees after = {fc_value_ref(keys[2].link), fc_value_ref(keys[2].transport)};
    fc_link_keep_measured(self->diagnostics, keys[0], keys[1], &after);
    fc_value_set(self->after, path, after.link);
    if (after.transport)
        fc_value_set(self->after, transport_path, after.transport);
    fc_value_unref(after.link);
    fc_value_unref(after.transport);
}

/* NULL where the platform has no such link, or a bad one. */
static fc_link *link_at(const fc_value *platform, const char *path)
{
    g_auto(fc_diagnostics) quiet = {0};
    const fc_value *value = fc_value_at(platform, path);
    return value ? fc_link_read(&quiet, value) : NULL;
}

static fc_link *network_link_of(const fc_value *platform)
{
    g_auto(fc_diagnostics) quiet = {0};
    fc_link *link = link_at(platform, "network.link");
    if (link)
        fc_transport_read(&quiet, fc_value_at(platform, "network.transport"), link);
    return link;
}

/* A calibration on training runs stores a fitted `overhead_per_byte` in the transport. It is kept
 * while the transport stays the same, and dropped when the transport changes. */
static void follow_transport(const override *self)
{
    static const char cost[] = "network.transport.overhead_per_byte";
    const fc_value *fitted = fc_value_at(self->before, cost),
                   *given = fc_value_get(self->given, "network");
    if (!fitted || !given || !fc_value_get(self->before, "calibration") ||
        fc_value_at(self->given, cost))
        return;
    g_autoptr(fc_link) old = network_link_of(self->before);
    g_autoptr(fc_link) wanted = network_link_of(*self->after);
    if (!old || !wanted || old->added_transport.overhead_s_per_byte == 0)
        return;
    if (!strcmp(old->transport, wanted->transport)) {
        fc_value_set(self->after, cost, fitted);
    } else if (fc_value_at(*self->after, cost) || wanted->over_sockets) {
        fc_value_set(self->after, cost, NULL);
        fc_warn(self->diagnostics, given->at,
                "the cost of a byte that was fitted over %s does not apply to %s, so an "
                "estimate is used in its place",
                old->transport, wanted->transport);
    }
}

static fc_device device_of(const fc_value *platform)
{
    g_auto(fc_diagnostics) quiet = {0};
    fc_device device;
    fc_device_read(&quiet, fc_value_at(platform, "nodes.device"), &device);
    return device;
}

static bool has_gpu_and_host_buffers(const fc_value *platform)
{
    g_auto(fc_device) device = device_of(platform);
    return device.is_gpu && says(platform, "buffers", "host");
}

/* Host buffers go through shared memory whatever joins the GPUs, so its measured costs stay. */
static void follow_internal_link(const override *self)
{
    if (!fc_link_preset_of(fc_value_at(self->given, "nodes.internal"))) {
        follow_link(self, "nodes.internal", NULL);
        return;
    }
    g_autoptr(fc_link) old = link_at(self->before, "nodes.internal");
    g_autoptr(fc_link) wanted = link_at(*self->after, "nodes.internal");
    if (old && wanted && !fc_link_joins_gpus(old) && fc_link_joins_gpus(wanted) &&
        fc_link_has_ranges(old) && has_gpu_and_host_buffers(*self->after))
        fc_value_set(self->after, "nodes.internal", fc_value_at(self->before, "nodes.internal"));
    else
        follow_link(self, "nodes.internal", NULL);
}

/* Nodes that had their device's usual link get that of the new device. */
static void follow_usual_link(override *self, const fc_device *old, const fc_device *wanted)
{
    const fc_value *own = fc_value_at(self->given, "nodes.internal");
    const char *had = fc_link_preset_of(fc_value_at(self->before, "nodes.internal"));
    if (!wanted->link || !g_strcmp0(old->link, wanted->link) || fc_link_preset_of(own) ||
        !fc_value_at(self->before, "nodes.internal") || (had && fc_name_equal(had, wanted->link)))
        return;
    fc_position at = fc_value_at(self->given, "nodes.device")->at;
    if (had && old->link && fc_name_equal(had, old->link)) {
        g_autoptr(fc_value) name = fc_value_scalar(wanted->link, at);
        g_autoptr(fc_value) link = fc_value_merge(name, own);
        fc_value_set(self->after, "nodes.internal", link);
        fc_value_set(&self->given, "nodes.internal", link);
    } else if (!has_gpu_and_host_buffers(*self->after)) {
        fc_warn(self->diagnostics, at,
                "the nodes keep their link %s, though %s usually comes with %s; set "
                "nodes.internal to choose",
                had ? had : "as the platform gives it", wanted->name, wanted->link);
    }
}

/* Scales a fitted reduction or copy rate by the ratio of the new device's rate to the old one's. */
static void follow_work_rate(const override *self, const char *path, double from_Bps, double to_Bps)
{
    g_auto(fc_diagnostics) quiet = {0};
    double rate_Bps =
        fc_read_quantity(&quiet, fc_value_at(*self->after, path), NULL, fc_parse_bandwidth, 0);
    if (rate_Bps > 0 && from_Bps > 0 && to_Bps > 0 && from_Bps != to_Bps &&
        !fc_value_at(self->given, path))
        fc_value_set_figure(self->after, path, rate_Bps * to_Bps / from_Bps, "B/s");
}

/* Records in each training profile the device on which its step time was measured, and removes the
 * device costs that the user overrides. */
static void follow_profiles(const override *self)
{
    const fc_value *profiles = fc_value_get(*self->after, "training"),
                   *old = fc_value_at(self->before, "nodes.device"),
                   *given = fc_value_at(self->given, "nodes.device");
    if (!profiles || fc_value_get(self->given, "training"))
        return;
    g_autoptr(fc_value) followed = fc_value_new(FC_LIST, profiles->at);
    g_autoptr(fc_value) unknown = fc_value_new(FC_MAP, given->at);

    for (guint i = 0; profiles->kind == FC_LIST && i < fc_value_count(profiles); i++) {
        fc_value *profile = fc_value_ref(fc_value_item(profiles, i));
        if (fc_value_at(profile, "set.step_time") && !fc_value_at(profile, "set.device"))
            fc_value_set(&profile, "set.device", old ? old : unknown);
        for (const fc_key *key = fc_device_cost_keys.rows; key->name; key++) {
            g_autofree char *path = g_strconcat("set.", key->name, NULL);
            if (fc_value_get(given, key->name))
                fc_value_set(&profile, path, NULL);
        }
        fc_value_append(followed, NULL, profile);
    }
    if (profiles->kind == FC_LIST)
        fc_value_set(self->after, "training", followed);
}

static void follow_device(override *self)
{
    g_auto(fc_device) old = device_of(self->before);
    g_auto(fc_device) wanted = device_of(*self->after);
    follow_usual_link(self, &old, &wanted);
    follow_profiles(self);
    if (!fc_value_get(self->before, "calibration") || has_gpu_and_host_buffers(*self->after))
        return;
    if (wanted.is_gpu && !old.is_gpu && !fc_value_get(*self->after, "buffers"))
        fc_warn(self->diagnostics, fc_value_at(self->given, "nodes.device")->at,
                "the buffers move to the GPUs, which add them up faster than the CPUs that "
                "were measured; give --buffers host to keep them in host memory");
    g_auto(fc_diagnostics) quiet = {0};
    fc_work_rates fitted_on =
        has_gpu_and_host_buffers(self->before) ? fc_work_of_cpu(&quiet) : old.work;
    follow_work_rate(self, "nodes.reduction_rate", fitted_on.reduction_Bps,
                     wanted.work.reduction_Bps);
    follow_work_rate(self, "nodes.copy_rate", fitted_on.copy_Bps, wanted.work.copy_Bps);
}

/* Records in `nccl.fitted_on` the hardware on which NCCL's costs were fitted. The costs are scaled
 * later, when a call is planned, because that depends on the call's channels. A cost that the user
 * gives is meant for the new hardware, so its record is removed. */
static void note_fitted_hardware(const override *self)
{
    static const char *const noted_for[][2] = {
        {"nccl.network_channel_bandwidth", "nccl.fitted_on.network_bandwidth"},
        {"nccl.channel_bandwidth", "nccl.fitted_on.internal_bandwidth"},
        {"nccl.internal_latency", "nccl.fitted_on.internal_latency"}};
    if (!fc_nccl_is_fitted(self->before) || !fc_value_get(*self->after, "nccl"))
        return;
    if (fc_value_get(self->given, "nodes") || fc_value_get(self->given, "network")) {
        g_autoptr(fc_value) hardware = fc_nccl_hardware_note(self->before);
        g_autoptr(fc_value) all =
            fc_value_merge(hardware, fc_value_at(*self->after, "nccl.fitted_on"));
        fc_value_set(self->after, "nccl.fitted_on", all);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(noted_for); i++)
        if (fc_value_at(self->given, noted_for[i][0]) && !fc_value_at(self->given, noted_for[i][1]))
            fc_value_set(self->after, noted_for[i][1], NULL);
}

void fc_override_follow(fc_diagnostics *diagnostics, const fc_value *before, const fc_value *given,
                        fc_value **after)
{
    if (!before || !given)
        return;
    override self = {diagnostics, before, fc_value_ref(given), after};
    if (fc_value_at(given, "nodes.device"))
        follow_device(&self);
    follow_transport(&self);
    follow_link(&self, "network.link", "network.transport");
    follow_internal_link(&self);
    follow_link(&self, "nodes.pcie", NULL);
    note_fitted_hardware(&self);
    fc_value_unref(self.given);
}

/* An entry of `libraries`, without its links and rates inside a node if it was measured with the
 * other kind of buffers. */
static fc_value *entry_for_buffers(const fc_value *entry, const fc_value *buffers)
{
    static const char *const of_buffers[] = {"nodes.internal", "nodes.internal_topology",
                                             "nodes.reduction_rate", "nodes.copy_rate",
                                             "nodes.cache"};
    fc_value *own = fc_value_ref(entry);
    if (!buffers || !buffers->text || !fc_value_get(entry, "buffers") ||
        says(entry, "buffers", buffers->text))
        return own;
    for (size_t i = 0; i < G_N_ELEMENTS(of_buffers); i++)
        fc_value_set(&own, of_buffers[i], NULL);
    fc_value_set(&own, "buffers", buffers);
    return own;
}

/* Replaces the value of each key in an entry's sections by the one that `platform` has. */
static void refresh_entry(const fc_value *platform, fc_value **entry)
{
    static const char *const sections[] = {"nodes", "network"};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        g_autoptr(fc_value) section = fc_value_ref(fc_value_get(*entry, sections[i]));
        for (guint j = 0; section && section->keys && j < fc_value_count(section); j++) {
            g_autofree char *path =
                g_strconcat(sections[i], ".", fc_value_key(section, j)->text, NULL);
            fc_value_set(entry, path, fc_value_at(platform, path));
        }
    }
    if (fc_value_get(*entry, "nccl"))
        fc_value_set(entry, "nccl", fc_value_get(platform, "nccl"));
}

/* The overrides in `given` that apply to the entry of that name. */
static fc_value *given_for_entry(const fc_value *given, const char *name)
{
    static const char *const sections[] = {"nodes", "network", "nccl", "buffers"};
    g_autoptr(fc_value) general = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        fc_value_set(&general, sections[i], fc_value_get(given, sections[i]));
    return fc_value_merge(general, fc_value_get(fc_value_get(given, "libraries"), name));
}

void fc_override_libraries(fc_diagnostics *diagnostics, const fc_value *before,
                           const fc_value *given, fc_value **after)
{
    const fc_value *entries = fc_value_get(*after, "libraries");
    if (!entries || !entries->keys)
        return;
    g_autoptr(fc_value) followed = fc_value_new(FC_MAP, entries->at);
    for (guint i = 0; i < fc_value_count(entries); i++) {
        const fc_value *name = fc_value_key(entries, i),
                       *old = fc_value_get(fc_value_get(before, "libraries"), name->text);
        g_autoptr(fc_value) keys = given_for_entry(given, name->text);
        fc_value *entry = fc_value_ref(fc_value_item(entries, i));
        if (old && old->keys && keys && keys->keys && entry->keys) {
            g_autoptr(fc_value) kept = entry_for_buffers(old, fc_value_get(keys, "buffers"));
            g_autoptr(fc_value) seen = fc_value_merge(before, kept);
            g_autoptr(fc_value) changed = fc_value_merge(seen, keys);
            fc_override_follow(diagnostics, seen, keys, &changed);
            g_autoptr(fc_value) plain = entry;
            entry = entry_for_buffers(plain, fc_value_get(keys, "buffers"));
            refresh_entry(changed, &entry);
        }
        fc_value_append(followed, fc_value_ref(name), entry);
    }
    fc_value_set(after, "libraries", followed);
}

/* A link that the entry names is the one on which its library was measured, so it is not adjusted.
 */
void fc_override_with_entry(fc_diagnostics *diagnostics, const fc_value *entry,
                            const fc_value *buffers, fc_value **platform)
{
    g_autoptr(fc_value) before = *platform;
    g_autoptr(fc_value) own = entry_for_buffers(entry, buffers);
    *platform = fc_value_merge(before, own);
    const override self = {diagnostics, before, own, platform};
    if (!fc_link_preset_of(fc_value_at(own, "network.link")))
        follow_link(&self, "network.link", "network.transport");
    if (!fc_link_preset_of(fc_value_at(own, "nodes.internal")))
        follow_link(&self, "nodes.internal", NULL);
}
