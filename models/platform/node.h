/* The inside of a node: its ranks' devices, the links between them and their way to the NICs. */
#pragma once

#include "models/link/link.h"
#include "models/platform/nccl_cases.h"

/* How fast a rank works through a call's data. A rate of 0 makes that work free. */
typedef struct {
    double reduction_Bps, copy_Bps;
    uint64_t cache_bytes; /* a call with no more data than this goes faster */
    double cache_speedup;
    double copy_overhead_s;
} fc_work_rates;

static inline double fc_work_speedup(const fc_work_rates *rates, uint64_t total_bytes)
{
    return total_bytes <= rates->cache_bytes ? rates->cache_speedup : 1;
}

typedef struct {
    char *name, *description;
    char *link; /* the link that usually joins such devices inside a node; may be NULL */
    char *pcie; /* the link that usually joins it to its NIC; may be NULL */
    bool is_gpu;
    fc_architecture architecture;
    fc_host host;
    int compute_capability; /* NVIDIA's, times ten; 0 for others */
    double fp32_flops, fp16_flops, fp8_flops;
    int multiprocessors; /* of a GPU; 0 when unknown */
    uint64_t memory_bytes;
    double memory_Bps;
    double efficiency, memory_efficiency; /* the shares of the two peaks that training reaches */
    double launch_s;                      /* the host's time to launch a kernel */
    fc_work_rates work;
} fc_device;

typedef struct {
    int ranks, nics;
    int *nic_of_slot; /* the NIC that each of the node's ranks uses */
    int stripes;      /* how many NICs one large message is divided over */
    fc_device device;
    bool device_buffers;
    fc_link *internal;         /* NULL when there is one rank and no link was named */
    bool is_internal_replaced; /* shared memory stands in for the GPUs' link, for host buffers */
    bool internal_mesh;
    int domain_size; /* the nodes that `internal` joins */
    fc_host host;
    bool nvls;     /* its NVSwitch can reduce */
    fc_link *pcie; /* between a GPU and the NICs; NULL when it is no limit */
    bool staged;   /* GPU data is copied through the host's memory */
    uint64_t staging_chunk_bytes;
    double memory_Bps; /* shared by the whole node; 0 when it is no limit */
    double cached_Bps; /* likewise, for data of at most `cache_per_rank_bytes`; 0 if not given */
    bool cached_follows_memory; /* `cached_Bps` is a typical multiple of `memory_Bps` */
    uint64_t cache_per_rank_bytes;
    double busy_overhead_s;
    double device_overhead_s;
    double disk_Bps; /* also shared; 0 when it is no limit */
    fc_work_rates work;
} fc_node;

#define FC_DEVICE_FOLDER "platforms/devices"

extern const fc_key_table fc_node_keys, fc_device_keys;
extern const fc_key_table fc_buffers_keys; /* the one key `buffers`, for other tables to include */
/* The keys of a device that a training job may override. */
extern const fc_key_table fc_device_cost_keys;

void fc_device_read(fc_diagnostics *diagnostics, const fc_value *value, fc_device *device);

/* Sets those of fc_device_cost_keys that `map` has. */
void fc_device_read_costs(fc_diagnostics *diagnostics, const fc_value *map, fc_device *device);
void fc_device_clear(fc_device *device);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_device, fc_device_clear)

static inline bool fc_node_keeps_cached(const fc_node *node, uint64_t bytes)
{
    return node->cached_Bps > 0 && bytes <= node->cache_per_rank_bytes;
}

/* The rates that follow from the bandwidth of the device's memory. */
fc_work_rates fc_device_usual_work(const fc_device *device);

/* The rates of the preset cpu. */
fc_work_rates fc_work_of_cpu(fc_diagnostics *diagnostics);

/* The two keys of `nodes` that the topology is built from. Each is 0 when it is not given. */
typedef struct {
    int nodes, nics;
} fc_node_counts;
fc_node_counts fc_node_read_counts(fc_diagnostics *diagnostics, const fc_value *map);

/* `map` is the platform's `nodes`, and `buffers` its choice of host or device, or NULL. */
void fc_node_read(fc_diagnostics *diagnostics, const fc_value *map, int nics,
                  const fc_value *buffers, fc_node *node);
void fc_node_clear(fc_node *node);

/* The share of a rank's `internal` bandwidth that leads to so many peers in its node. */
static inline double fc_node_internal_share(const fc_node *node, int peers)
{
    return node->internal_mesh && peers < node->ranks - 1
               ? (double)MAX(peers, 1) / (node->ranks - 1)
               : 1;
}
