/* Reads the inside of a node. */
#include "models/platform/node.h"

#include <string.h>

#include "base/catalogue.h"
#include "base/limits.h"
#include "base/names.h"

enum { LARGEST_MESH = 64, LARGEST_DOMAIN = 4096, FIRST_WITH_NVLS = 90 };

static const fc_key cache_rows[] = {
    {"size", FC_KEY_SIZE, FC_FIELD(fc_work_rates, cache_bytes),
     .meaning = "The most data that a call can have, in all, to fit"},
    {"speedup", FC_KEY_NUMBER, FC_FIELD(fc_work_rates, cache_speedup),
     .meaning = "How many times as fast such a call adds and copies"},
    {0}};
static const fc_key_table cache_keys = {
    "cache", "cache", cache_rows,
    .summary = "A processor's cache, in which small calls add and copy faster."};

static const fc_key work_rows[] = {
    {"reduction_rate", FC_KEY_BANDWIDTH, FC_FIELD(fc_work_rates, reduction_Bps),
     .default_text = "a third of `memory_bandwidth`",
     .meaning = "The bytes that a rank adds up in a second. With no device, reduction is free"},
    {"copy_rate", FC_KEY_BANDWIDTH, FC_FIELD(fc_work_rates, copy_Bps),
     .default_text = "half of `memory_bandwidth`",
     .meaning = "An MPI allreduce, allgather or all-to-all first copies a rank's own data at this "
                "rate. With no device, copying is free"},
    {"copy_overhead", FC_KEY_TIME, FC_FIELD(fc_work_rates, copy_overhead_s),
     .default_text = "the device's, or 0",
     .meaning = "What each block costs, beyond its bytes, when an algorithm packs blocks into a "
                "message or unpacks them"},
    {"cache", FC_KEY_MAPPING, FC_SAME_STRUCT, .table = &cache_keys,
     .meaning = "Makes small calls add and copy faster. A `reduction_rate` that is given without a "
                "`cache` turns the cache off"},
    {0}};
static const fc_key_table work_keys = {.rows = work_rows};

static const fc_key device_cost_rows[] = {
    {"efficiency", FC_KEY_FRACTION, FC_FIELD(fc_device, efficiency),
     .default_text = "the device preset's, or 100%",
     .meaning = "The share of the device's peak arithmetic that "
                "[training](training.md#computation) reaches"},
    {"memory_efficiency", FC_KEY_FRACTION, FC_FIELD(fc_device, memory_efficiency),
     .default_text = "the device preset's, or 100%",
     .meaning = "The share of the device's memory bandwidth that training reaches"},
    {"launch", FC_KEY_TIME, FC_FIELD(fc_device, launch_s),
     .default_text = "the device preset's, or 0",
     .meaning = "The time that a training framework takes to launch a kernel from the host. With "
                "CUDA graphs it is about 2 us"},
    {0}};
const fc_key_table fc_device_cost_keys = {.rows = device_cost_rows};

static const fc_key device_rows[] = {
    {"preset", FC_KEY_TEXT, FC_FIELD(fc_device, name),
     .meaning = "The device to start from: a name from `fabricast list devices`, or a file"},
    {"type", FC_KEY_CHOICE, "cpu", FC_FIELD(fc_device, is_gpu), .choices = "cpu gpu",
     .meaning = "The kind of processor"},
    {"compute_capability", FC_KEY_INT, FC_FIELD(fc_device, compute_capability), .most = 1000,
     .meaning = "NVIDIA's number for the GPU's generation, times ten: 90 for an H100"},
    {"architecture", FC_KEY_CHOICE, FC_FIELD(fc_device, architecture),
     .choices = FC_ARCHITECTURE_NAMES, .default_text = "from `compute_capability`",
     .meaning = "The GPU's generation, which selects NCCL's constants and typical costs"},
    {"host", FC_KEY_CHOICE, FC_FIELD(fc_device, host), .choices = FC_HOST_NAMES,
     .default_text = "`intel`", .meaning = "Its usual `nodes.host`"},
    {"pcie", FC_KEY_TEXT, FC_FIELD(fc_device, pcie),
     .meaning = "The `nodes.pcie` that it has without GPUDirect, unless the node names one"},
    {"fp32_tflops", FC_KEY_NUMBER, .meaning = "Peak arithmetic in single precision, in TFLOP/s"},
    {"fp16_tflops", FC_KEY_NUMBER, .meaning = "Peak arithmetic in half precision, in TFLOP/s"},
    {"fp8_tflops", FC_KEY_NUMBER, .meaning = "Peak arithmetic in 8 bits, in TFLOP/s"},
    {"multiprocessors", FC_KEY_INT, FC_FIELD(fc_device, multiprocessors), .most = 100000,
     .meaning = "A GPU's streaming multiprocessors, or compute units. Each of NCCL's channels "
                "takes one from the training that it [overlaps](training.md#what-overlap-costs). "
                "With 0, overlap is free"},
    {"memory", FC_KEY_SIZE, FC_FIELD(fc_device, memory_bytes), .meaning = "The size of its memory"},
    {"memory_bandwidth", FC_KEY_BANDWIDTH, FC_FIELD(fc_device, memory_Bps),
     .meaning = "The bandwidth of that memory"},
    {FC_INCLUDE(work_keys)},
    {"link", FC_KEY_TEXT, FC_FIELD(fc_device, link),
     .meaning = "Its usual `nodes.internal`. When a setting or an `extends` changes the device, "
                "nodes that had the old device's usual link get the new one's"},
    {FC_INCLUDE(fc_device_cost_keys)},
    {FC_INCLUDE(fc_file_keys)},
    {0}};
const fc_key_table fc_device_keys = {
    "device",
    "device",
    device_rows,
    .may_be_name = true,
    .presets = FC_DEVICE_FOLDER,
    .summary =
        "The CPU or GPU of one rank: a name from `fabricast list devices`, a file, or a mapping."};

static const fc_key count_rows[] = {
    {"count", FC_KEY_INT, FC_FIELD(fc_node_counts, nodes), .least = 1, .most = FC_MAX_RANKS,
     .default_text = "required, unless a `graph` lists them", .meaning = "The number of nodes"},
    {"nics", FC_KEY_INT, FC_FIELD(fc_node_counts, nics), .least = 1, .most = FC_MAX_NICS,
     .default_text = "1, or as a `graph` lists them", .meaning = "The NICs of each node"},
    {0}};
static const fc_key_table count_keys = {.rows = count_rows};

static const fc_key node_rows[] = {
    {FC_INCLUDE(count_keys)},
    {"ranks_per_node", FC_KEY_INT, "1", FC_FIELD(fc_node, ranks), .least = 1, .most = FC_MAX_RANKS,
     .meaning = "The cores or GPUs of each node"},
    {"nic_binding", FC_KEY_ANY, "block",
     .schema = "{'anyOf': [{'enum': ['block', 'cyclic']}, {'type': 'array', 'items': {'$ref': "
               "'#/definitions/count'}}]}",
     .type_text = "`block`, `cyclic` or a list",
     .meaning = "Which NIC each rank uses. A list has a NIC's number for each rank of a node"},
    {"striping", FC_KEY_TEXT, .type_text = "`none`, `all` or a whole number",
     .default_text = "the rank's own NICs",
     .meaning = "Over how many NICs a large message is divided"},
    {"internal", FC_KEY_MAPPING, .table = &fc_link_keys, .default_text = "`shm`, with a warning",
     .meaning = "The link between the ranks of a node. Host buffers on a GPU node use `shm`"},
    {"internal_topology", FC_KEY_CHOICE, "switch", FC_FIELD(fc_node, internal_mesh),
     .choices = "switch mesh",
     .meaning = "With `switch` a rank can send to any other at the link's whole `bandwidth`. With "
                "`mesh` that bandwidth is the sum of its links to all the others, in equal parts"},
    {"domain_size", FC_KEY_INT, "1", FC_FIELD(fc_node, domain_size), .least = 1,
     .most = LARGEST_DOMAIN,
     .meaning = "How many neighbouring nodes the `internal` link joins into one [scale-up "
                "domain](platforms.md#scale-up-domains). An NVL72 rack has 18"},
    {"host", FC_KEY_CHOICE, FC_FIELD(fc_node, host), .choices = FC_HOST_NAMES,
     .default_text = "the device's",
     .meaning = "The CPUs of a GPU node, which NCCL's choices depend on"},
    {"memory_bandwidth", FC_KEY_BANDWIDTH, FC_FIELD(fc_node, memory_Bps),
     .default_text = "[typical](platforms.md#typical-costs) with `shm`, else no limit",
     .meaning = "Shared by all of a node's copies through host memory"},
    {"cached_bandwidth", FC_KEY_BANDWIDTH, FC_FIELD(fc_node, cached_Bps),
     .default_text = "with `shm` a typical multiple of `memory_bandwidth`, else none",
     .meaning = "Takes the place of `memory_bandwidth` for the messages inside a node whose data "
                "stays in the caches"},
    {"cache_per_rank", FC_KEY_SIZE, "2MiB", FC_FIELD(fc_node, cache_per_rank_bytes),
     .meaning = "The most data that a call or a single message can have, in all, to get the "
                "`cached_bandwidth`"},
    {"device_overhead", FC_KEY_TIME, FC_FIELD(fc_node, device_overhead_s),
     .default_text = "750ns with typical costs, else 0",
     .meaning = "What each MPI message of buffers in a GPU costs the CPU at each end, beyond the "
                "link's `overhead`"},
    {"busy_overhead", FC_KEY_TIME, FC_FIELD(fc_node, busy_overhead_s),
     .default_text = "typical with `shm`, else 0",
     .meaning = "What each MPI message costs the CPU at each end, beyond the link's `overhead`, "
                "when the job fills its nodes. It falls in proportion to 0 at two ranks on a node"},
    {"pcie", FC_KEY_MAPPING, .table = &fc_link_keys, .default_text = "no limit",
     .meaning = "The link between a device and its NIC. With `gpudirect: false` it is the "
                "device's, if not given"},
    {"gpudirect", FC_KEY_BOOL, "true",
     .meaning = "If false, device buffers are staged through the host at both ends"},
    {"staging_chunk", FC_KEY_SIZE, "256KiB", FC_FIELD(fc_node, staging_chunk_bytes),
     .meaning =
         "Staging is pipelined in chunks of this size, so each end adds the time of one chunk"},
    {FC_INCLUDE(work_keys), .default_text = "the device's"},
    {"device", FC_KEY_MAPPING, .table = &fc_device_keys, .meaning = "The CPU or GPU of each rank"},
    {"nvls", FC_KEY_BOOL, .default_text = "true on NVLink, from the H100 on",
     .meaning = "Whether the switch inside the node can reduce"},
    {"disk", FC_KEY_BANDWIDTH, FC_FIELD(fc_node, disk_Bps), .default_text = "no limit",
     .meaning =
         "The bandwidth of the node's one disk, for [training input](dlobd.md#spark-and-hdfs)"},
    {0}};
const fc_key_table fc_node_keys = {"nodes", "nodes", node_rows,
                                   .summary = "The nodes, which are all alike."};

static const fc_key buffers_rows[] = {{"buffers", FC_KEY_CHOICE, .choices = "host device",
                                       .default_text = "`device` on GPUs, else `host`",
                                       .meaning = "The memory that holds the data of messages"},
                                      {0}};
const fc_key_table fc_buffers_keys = {.rows = buffers_rows};

/* `work` with the rates that `map` gives in their place. */
static fc_work_rates read_work(fc_diagnostics *diagnostics, const fc_value *map, fc_work_rates work)
{
    const fc_value *cache = fc_value_get(map, "cache");
    if (!cache && fc_value_get(map, "reduction_rate"))
        work.cache_speedup = 1;
    fc_keys_fill(diagnostics, map, &work_keys, &work);
    if (cache && work.cache_speedup <= 0)
        fc_fail(diagnostics, cache->at, "a cache's speedup is above 0; write one such as 2");
    return work;
}

static void check_efficiency(fc_diagnostics *diagnostics, const fc_value *given, double *share)
{
    if (!given || (*share > 0 && *share <= 1))
        return;
    fc_fail(diagnostics, given->at, "an efficiency lies above 0%% and up to 100%%");
    *share = 1;
}

void fc_device_read_costs(fc_diagnostics *diagnostics, const fc_value *map, fc_device *device)
{
    fc_keys_fill(diagnostics, map, &fc_device_cost_keys, device);
    check_efficiency(diagnostics, fc_value_get(map, "efficiency"), &device->efficiency);
    check_efficiency(diagnostics, fc_value_get(map, "memory_efficiency"),
                     &device->memory_efficiency);
}

/* Adding two vectors reads both and writes one, and a copy reads one and writes one. */
fc_work_rates fc_device_usual_work(const fc_device *device)
{
    return (fc_work_rates){device->memory_Bps / 3, device->memory_Bps / 2, 0, 1, 0};
}

static fc_architecture architecture_of(const fc_device *device)
{
    int capability = device->compute_capability;
    return capability >= 100  ? FC_BLACKWELL
           : capability >= 90 ? FC_HOPPER
           : capability >= 80 ? FC_AMPERE
                              : FC_VOLTA;
}

void fc_device_read(fc_diagnostics *diagnostics, const fc_value *value, fc_device *device)
{
    g_autoptr(fc_value) map = fc_preset_expand(diagnostics, value, &fc_device_keys);
    *device = (fc_device){
        .name = g_strdup(map ? "custom" : NULL),
        .description = g_strdup(fc_read_text(diagnostics, map, "description", "")),
        .fp32_flops = 1e12 * fc_read_quantity(diagnostics, map, "fp32_tflops", fc_parse_number, 0),
        .fp16_flops = 1e12 * fc_read_quantity(diagnostics, map, "fp16_tflops", fc_parse_number, 0),
        .fp8_flops = 1e12 * fc_read_quantity(diagnostics, map, "fp8_tflops", fc_parse_number, 0),
        .efficiency = 1,
        .memory_efficiency = 1};
    fc_keys_fill(diagnostics, map, &fc_device_keys, device);
    if (device->is_gpu && device->architecture == FC_NO_GPU)
        device->architecture = architecture_of(device);
    fc_device_read_costs(diagnostics, map, device);
    device->work = read_work(diagnostics, map, fc_device_usual_work(device));
}

void fc_device_clear(fc_device *device)
{
    g_clear_pointer(&device->name, g_free);
    g_clear_pointer(&device->description, g_free);
    g_clear_pointer(&device->link, g_free);
    g_clear_pointer(&device->pcie, g_free);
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

/* Only GPUs reach one another's memory across nodes, so host buffers go through the network. */
static void read_domain(fc_diagnostics *diagnostics, const fc_value *map, fc_node *node)
{
    if (node->domain_size == 1)
        return;
    fc_position at = fc_value_get(map, "domain_size")->at;
    if (!fc_value_get(map, "internal"))
        fc_fail(diagnostics, at,
                "a domain needs the link that joins it; add one such as 'internal: nvlink5'");
    else if (node->internal_mesh)
        fc_fail(diagnostics, at,
                "a mesh cannot join several nodes; use 'internal_topology: switch'");
    else if (node->internal && !node->is_internal_replaced &&
             fc_name_equal(node->internal->family, "memory"))
        fc_fail(diagnostics, at,
                "shared memory cannot join several nodes; name another 'internal'");
    if (node->is_internal_replaced)
        node->domain_size = 1;
}

static void read_internal(fc_diagnostics *diagnostics, const fc_value *map, fc_node *node)
{
    const fc_value *internal = fc_value_get(map, "internal");
    if (!internal && node->device_buffers)
        internal = fc_value_get(map, "pcie");
    node->internal = internal ? fc_link_read(diagnostics, internal) : NULL;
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
    read_domain(diagnostics, map, node);
    bool has_peers = node->ranks > 1 || node->domain_size > 1,
         has_nvswitch = node->internal && !node->internal_mesh && has_peers;
    node->nvls =
        has_nvswitch && fc_read_bool(diagnostics, map, "nvls",
                                     fc_name_equal(node->internal->family, "nvlink") &&
                                         node->device.compute_capability >= FIRST_WITH_NVLS);
    if (!has_nvswitch)
        fc_read_unused(diagnostics, map, "nvls", "without a switch inside the node");
    if (!has_peers)
        fc_read_unused(diagnostics, map, "internal internal_topology", "with one rank on a node");
}

static void read_pcie(fc_diagnostics *diagnostics, const fc_value *map, fc_node *node)
{
    const fc_value *pcie = fc_value_get(map, "pcie");
    node->pcie = pcie ? fc_link_read(diagnostics, pcie) : NULL;
    node->staged = !fc_read_bool(diagnostics, map, "gpudirect", true);
    if (node->staged && !pcie && node->device.pcie)
        node->pcie = preset_link(diagnostics, node->device.pcie);
    else if (node->staged && !pcie)
        fc_fail(diagnostics, fc_value_get(map, "gpudirect")->at,
                "'pcie' is missing: without GPUDirect, data crosses the link from a GPU to its "
                "host, and the device names none; add it, as in 'pcie: pcie4'");
    else if (!node->staged)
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

fc_node_counts fc_node_read_counts(fc_diagnostics *diagnostics, const fc_value *map)
{
    fc_node_counts counts = {0};
    fc_keys_check(diagnostics, map, &fc_node_keys);
    fc_keys_fill(diagnostics, map, &count_keys, &counts);
    if (map && (int64_t)counts.nodes * counts.nics > FC_MAX_RANKS)
        fc_fail(diagnostics, map->at, "the platform is above the limit of 2^24 NICs");
    return counts;
}

void fc_node_read(fc_diagnostics *diagnostics, const fc_value *map, int nics,
                  const fc_value *buffers, fc_node *node)
{
    fc_device_read(diagnostics, fc_value_get(map, "device"), &node->device);
    node->host = node->device.host;
    fc_keys_fill(diagnostics, map, &fc_node_keys, node);
    node->nics = nics;
    bool has_gpu = node->device.is_gpu || (!node->device.name && fc_value_get(map, "pcie"));
    node->device_buffers =
        fc_read_choice(diagnostics, buffers, NULL, buffers_rows[0].choices, has_gpu);
    read_nics(diagnostics, map, node);
    read_internal(diagnostics, map, node);
    read_pcie(diagnostics, map, node);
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
