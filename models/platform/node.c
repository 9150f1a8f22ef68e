/* Reads the inside of a node. */
#include "models/platform/node.h"

#include <string.h>

#include "base/catalogue.h"
#include "base/limits.h"
#include "base/names.h"

enum { LARGEST_MESH = 64, FIRST_WITH_NVLS = 90, USUAL_STAGING_CHUNK = 256 << 10 };

/* A reduction rate that is given holds as it stands, unless a cache is given with it. */
static fc_work_rates read_work(fc_diagnostics *diagnostics, const fc_value *map,
                               fc_work_rates usual)
{
    const fc_value *cache = fc_value_get(map, "cache");
    fc_read_keys(diagnostics, cache, "cache", "size speedup");
    fc_work_rates work = {
        fc_read_quantity(diagnostics, map, "reduction_rate", fc_parse_bandwidth,
                         usual.reduction_Bps),
        fc_read_quantity(diagnostics, map, "copy_rate", fc_parse_bandwidth, usual.copy_Bps),
        fc_read_size(diagnostics, cache, "size", usual.cache_bytes),
        fc_read_quantity(diagnostics, cache, "speedup", fc_parse_number,
                         !cache && fc_value_get(map, "reduction_rate") ? 1 : usual.cache_speedup)};
    if (cache && work.cache_speedup <= 0)
        fc_fail(diagnostics, cache->at, "a cache's speedup is above 0; write one such as 2");
    return work;
}

static double read_efficiency(fc_diagnostics *diagnostics, const fc_value *map, const char *key,
                              double usual)
{
    double share = fc_read_quantity(diagnostics, map, key, fc_parse_fraction, usual);
    if (share > 0 && share <= 1)
        return share;
    fc_fail(diagnostics, fc_value_get(map, key)->at,
            "an efficiency lies above 0%% and up to 100%%");
    return usual;
}

void fc_device_read_costs(fc_diagnostics *diagnostics, const fc_value *map, fc_device *device)
{
    device->efficiency = read_efficiency(diagnostics, map, "efficiency", device->efficiency);
    device->memory_efficiency =
        read_efficiency(diagnostics, map, "memory_efficiency", device->memory_efficiency);
    device->launch_s =
        fc_read_quantity(diagnostics, map, "launch", fc_parse_time, device->launch_s);
}

/* Adding two vectors reads both and writes one, and a copy reads one and writes one. */
fc_work_rates fc_device_usual_work(const fc_device *device)
{
    return (fc_work_rates){device->memory_Bps / 3, device->memory_Bps / 2, 0, 1};
}

void fc_device_read(fc_diagnostics *diagnostics, const fc_value *value, fc_device *device)
{
    g_autoptr(fc_value) map = fc_catalogue_expand(
        diagnostics, FC_DEVICE_FOLDER, value, "device",
        "preset type compute_capability fp32_tflops fp16_tflops memory memory_bandwidth "
        "reduction_rate copy_rate cache link description source version " FC_DEVICE_COST_KEYS);
    fc_read_version(diagnostics, map);
    *device = (fc_device){
        .name = g_strdup(fc_read_text(diagnostics, map, "preset", map ? "custom" : NULL)),
        .description = g_strdup(fc_read_text(diagnostics, map, "description", "")),
        .link = g_strdup(fc_read_text(diagnostics, map, "link", NULL)),
        .is_gpu = fc_read_choice(diagnostics, map, "type", "cpu gpu", 0),
        .compute_capability = fc_read_int(diagnostics, map, "compute_capability", 0, 1000, 0),
        .fp32_flops = 1e12 * fc_read_quantity(diagnostics, map, "fp32_tflops", fc_parse_number, 0),
        .fp16_flops = 1e12 * fc_read_quantity(diagnostics, map, "fp16_tflops", fc_parse_number, 0),
        .memory_bytes = fc_read_size(diagnostics, map, "memory", 0),
        .memory_Bps = fc_read_quantity(diagnostics, map, "memory_bandwidth", fc_parse_bandwidth, 0),
        .efficiency = 1,
        .memory_efficiency = 1};
    fc_device_read_costs(diagnostics, map, device);
    device->work = read_work(diagnostics, map, fc_device_usual_work(device));
}

void fc_device_clear(fc_device *device)
{
    g_clear_pointer(&device->name, g_free);
    g_clear_pointer(&device->description, g_free);
    g_clear_pointer(&device->link, g_free);
}

static fc_link *preset_link(fc_diagnostics *diagnostics, const char *name)
{
    g_autoptr(fc_value) value = fc_value_scalar(name, FC_NOWHERE);
    return fc_link_read(diagnostics, value);
}

static void read_nics(fc_diagnostics *diagnostics, const fc_value *map, fc_node *node)
{
    const fc_value *binding = fc_value_get(map, "nic_binding");
    bool listed = binding && binding->kind == FC_LIST;
    if (listed && (int)fc_value_count(binding) != node->ranks) {
        fc_fail(diagnostics, binding->at,
                "nic_binding lists %u NICs; give one for each of the %d "
                "ranks of a node",
                fc_value_count(binding), node->ranks);
        return;
    }
    bool cyclic = !listed && fc_read_choice(diagnostics, map, "nic_binding", "block cyclic", 0);
    node->nic_of_slot = g_new(int, node->ranks);
    for (int slot = 0; slot < node->ranks; slot++)
        node->nic_of_slot[slot] = listed   ? fc_read_int(diagnostics, fc_value_item(binding, slot),
                                                         NULL, 0, node->nics - 1, 0)
                                  : cyclic ? slot % node->nics
                                           : (int)((int64_t)slot * node->nics / node->ranks);

    int word = fc_name_index(fc_read_text(diagnostics, map, "striping", ""), "none false all true");
    int own_nics = binding ? 1 : MAX(node->nics / node->ranks, 1);
    node->stripes = word >= 2 ? node->nics
                    : word >= 0
                        ? 1
                        : fc_read_int(diagnostics, map, "striping", 1, node->nics, own_nics);
    if (node->nics == 1)
        fc_read_unused(diagnostics, map, "nic_binding striping", "with one NIC in a node");
}

static void read_internal(fc_diagnostics *diagnostics, const fc_value *map, fc_node *node)
{
    const fc_value *internal = fc_value_get(map, "internal");
    if (!internal && node->device_buffers)
        internal = fc_value_get(map, "pcie");
    node->internal = internal ? fc_link_read(diagnostics, internal) : NULL;
    node->internal_mesh = fc_read_choice(diagnostics, map, "internal_topology", "switch mesh", 0);
    if (node->internal_mesh && node->ranks > LARGEST_MESH)
        fc_fail(diagnostics, map->at, "a mesh joins at most %d ranks", LARGEST_MESH);
    bool joins_gpus = node->internal && fc_link_joins_gpus(node->internal);
    if (joins_gpus && node->device.is_gpu && !node->device_buffers) {
        fc_link_free(node->internal);
        node->internal = preset_link(diagnostics, "shm");
        node->internal_mesh = false;
        node->is_internal_replaced = true;
    }
    if (!internal && node->ranks > 1) {
        fc_warn(diagnostics, map->at,
                "no 'internal' link is given, so the ranks of a node talk "
                "over the estimates of the preset shm");
        node->internal = preset_link(diagnostics, "shm");
    }
    bool has_nvswitch = node->internal && !node->internal_mesh && node->ranks > 1;
    node->nvls =
        has_nvswitch && fc_read_bool(diagnostics, map, "nvls",
                                     fc_name_equal(node->internal->family, "nvlink") &&
                                         node->device.compute_capability >= FIRST_WITH_NVLS);
    if (!has_nvswitch)
        fc_read_unused(diagnostics, map, "nvls", "without a switch inside the node");
    if (node->ranks == 1)
        fc_read_unused(diagnostics, map, "internal internal_topology", "with one rank on a node");
}

static void read_way_out(fc_diagnostics *diagnostics, const fc_value *map, fc_node *node)
{
    const fc_value *pcie = fc_value_get(map, "pcie");
    node->pcie = pcie ? fc_link_read(diagnostics, pcie) : NULL;
    node->staged = !fc_read_bool(diagnostics, map, "gpudirect", true);
    node->staging_chunk_bytes =
        fc_read_size(diagnostics, map, "staging_chunk", USUAL_STAGING_CHUNK);
    if (node->staged)
        fc_read_required(diagnostics, map, "pcie", "pcie4");
    else
        fc_read_unused(diagnostics, map, "staging_chunk", "with GPUDirect");
    if (!node->device_buffers) {
        if (!node->device.is_gpu)
            fc_read_unused(diagnostics, map, "pcie gpudirect", "on buffers in host memory");
        g_clear_pointer(&node->pcie, fc_link_free);
        node->staged = false;
    }
}

fc_work_rates fc_work_of_cpu(fc_diagnostics *diagnostics)
{
    g_autoptr(fc_value) name = fc_value_scalar("cpu", FC_NOWHERE);
    fc_device cpu;
    fc_device_read(diagnostics, name, &cpu);
    fc_device_clear(&cpu);
    return cpu.work;
}

void fc_node_read(fc_diagnostics *diagnostics, const fc_value *map, int nics,
                  const fc_value *buffers, fc_node *node)
{
    node->ranks = fc_read_int(diagnostics, map, "ranks_per_node", 1, FC_MAX_RANKS, 1);
    node->nics = nics;
    fc_device_read(diagnostics, fc_value_get(map, "device"), &node->device);
    bool has_gpu = node->device.is_gpu || (!node->device.name && fc_value_get(map, "pcie"));
    node->device_buffers = fc_read_choice(diagnostics, buffers, NULL, "host device", has_gpu);
    read_nics(diagnostics, map, node);
    read_internal(diagnostics, map, node);
    read_way_out(diagnostics, map, node);
    node->memory_Bps =
        fc_read_quantity(diagnostics, map, "memory_bandwidth", fc_parse_bandwidth, 0);
    node->disk_Bps = fc_read_quantity(diagnostics, map, "disk", fc_parse_bandwidth, 0);
    /* Buffers in the host memory of a GPU node are added up by its CPU. */
    node->work =
        read_work(diagnostics, map,
                  node->device.is_gpu && !node->device_buffers ? fc_work_of_cpu(diagnostics)
                                                               : node->device.work);
}

void fc_node_clear(fc_node *node)
{
    g_free(node->nic_of_slot);
    fc_device_clear(&node->device);
    fc_link_free(node->internal);
    fc_link_free(node->pcie);
}
