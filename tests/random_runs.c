/* Seeded random scenarios: platforms, layouts, faults and noise. */
#include "tests/random_runs.h"

#include <stdbool.h>

#define PICK(low, high) g_rand_int_range(random, low, (high) + 1)
#define ONE_IN(count) (PICK(1, count) == 1)
#define ONE_OF(...)                                                                                \
    ((const char *const[]){                                                                        \
        __VA_ARGS__})[PICK(0, (int)G_N_ELEMENTS(((const char *const[]){__VA_ARGS__})) - 1)]

typedef struct {
    int nodes, ranks_per_node;
    bool has_gpus;
    bool may_be_noisy;
} machine;

static int ranks_of(machine size)
{
    return size.nodes * size.ranks_per_node;
}

/* Each random number is drawn in a statement of its own, since C leaves the order of a call's
 * arguments open. */
static void append_nodes(GString *out, GRand *random, machine size, int nics)
{
    g_string_append_printf(out, "nodes: {count: %d, ranks_per_node: %d, nics: %d, ", size.nodes,
                           size.ranks_per_node, nics);
    g_string_append(out, size.has_gpus
                             ? ONE_OF("device: h100, internal: nvlink4",
                                      "device: a100, internal: nvlink3, pcie: pcie4",
                                      "device: a100, internal: pcie4",
                                      "device: a100, internal: nvlink3, reduction_rate: 30GB/s",
                                      "device: v100, internal: nvlink2, internal_topology: mesh")
                             : ONE_OF("device: cpu, internal: shm",
                                      "device: cpu, internal: shm, memory_bandwidth: 40GB/s"));
    g_string_append(out, "}, ");
}

/* Returns whether it is a fat tree of several leaves. */
static bool append_network(GString *out, GRand *random, machine size, int nics)
{
    g_string_append_printf(out, "network: {link: %s, ",
                           ONE_OF("edr", "hdr", "ndr", "roce-100", "{preset: hdr, gap: 2us}"));
    int kind = PICK(0, 7), ports = size.nodes * nics, leaf_size = ports > 32 ? 8 : 2 * PICK(1, 2);
    if (kind == 0 || size.nodes <= leaf_size) {
        g_string_append(out, "topology: switch}, ");
        return false;
    }
    g_string_append_printf(out, "routing: %s, topology: ", ONE_OF("static", "ecmp", "adaptive"));
    if (kind == 1) {
        g_string_append_printf(out, "{kind: dragonfly, leaf_size: %d}}, ", leaf_size);
    } else if (kind == 2) {
        g_string_append_printf(out, "{kind: torus, leaf_size: %d, dimensions: [3, %d]}}, ",
                               leaf_size, ports / leaf_size / 3 + 1);
    } else {
        g_string_append_printf(out, "{kind: fat-tree, leaf_size: %d, oversubscription: %d, ",
                               leaf_size, PICK(1, 2));
        g_string_append_printf(out, "rails: %s}}, ", nics > 1 && ONE_IN(2) ? "true" : "false");
    }
    return kind > 2;
}

static void append_imperfection(GString *out, GRand *random, machine size, bool has_spines)
{
    g_string_append(out, "faults: [");
    for (int slow = ONE_IN(3) ? PICK(1, 2) : 0; slow > 0; slow--) {
        g_string_append_printf(out, "{rank: %d, ", PICK(0, ranks_of(size) - 1));
        g_string_append_printf(out, "%s}, ",
                               ONE_OF("slowdown: 1.1", "slowdown: 3", "delay: 200us"));
    }
    if (has_spines && ONE_IN(3))
        g_string_append_printf(out, "{link: [leaf1, spine0], speed: %s}", ONE_OF("25%", "80%"));
    g_string_append(out, "]");
    if (size.may_be_noisy && ONE_IN(4))
        g_string_append_printf(out, ", noise: {%s}",
                               ONE_OF("compute: 5%", "compute: 20%", "latency: 10%",
                                      "compute: 2%, latency: 30%",
                                      "interruptions: {every: 1ms, duration: 20us}",
                                      "interruptions: {every: 200ms, duration: 2ms}",
                                      "interruptions: {every: 10s, duration: 200ms}"));
}

/* All of a scenario but its workload. LogGP has no switches that reduce, which an H100 would use.
 */
static GString *begin_scenario(GRand *random, machine size)
{
    GString *out = g_string_new("platform: {");
    int nics =
        ONE_IN(2) && size.has_gpus ? size.ranks_per_node : MIN(PICK(1, 2), size.ranks_per_node);
    append_nodes(out, random, size, nics);
    bool has_spines = append_network(out, random, size, nics);
    g_string_append_printf(out, "library: %s, ",
                           size.has_gpus ? ONE_OF("nccl-2.23", "nccl-2.23", "nccl-2.8")
                                         : ONE_OF("openmpi-4.1", "mpich-4.1"));
    append_imperfection(out, random, size, has_spines);
    g_string_append_printf(out, "}, seed: %d, ", PICK(1, 1000));
    g_string_append_printf(out, "placement: %s, ", ONE_OF("block", "block", "random", "cyclic"));
    if (ONE_IN(8) && !strstr(out->str, "h100"))
        g_string_append(out, "link_model: loggp, ");
    return out;
}

/* Splits a power of two off `ranks`, of at most 2^most. */
static int take_degree(GRand *random, int *ranks, int most)
{
    int degree = 1;
    for (int doublings = PICK(0, most); doublings > 0 && *ranks % 2 == 0; doublings--) {
        degree *= 2;
        *ranks /= 2;
    }
    return degree;
}

char *fc_random_transformer(GRand *random)
{
    machine size = {.ranks_per_node = 4 * PICK(1, 2), .has_gpus = true, .may_be_noisy = true};
    size.nodes = 2 * PICK(1, 3);
    GString *out = begin_scenario(random, size);
    int data = ranks_of(size), tensor = take_degree(random, &data, 3);
    int pipeline = take_degree(random, &data, 2);
    int experts = data % 2 == 0 && ONE_IN(5) ? 4 : 0, zero = PICK(0, 3);
    g_string_append_printf(out, "workload: {kind: training, model: {hidden: %d, ",
                           2048 * PICK(1, 3));
    g_string_append_printf(out, "sequence: %d, layers: 24, heads: 16, vocabulary: 8000",
                           1024 * PICK(1, 2));
    if (experts)
        g_string_append_printf(
            out, ", experts: %d}, expert_parallel: 2, dispatch: %s, overlap_experts: %s, ", experts,
            ONE_OF("alltoall", "deepep"), ONE_OF("true", "false"));
    else
        g_string_append(out, "}, ");
    g_string_append_printf(out, "tensor_parallel: %d, pipeline_parallel: %d, zero: %d, batch: %d, ",
                           tensor, pipeline, zero,
                           pipeline * (zero < 2 && tensor > 1 ? PICK(2, 9) : 1));
    if (tensor > 1 && ONE_IN(2))
        g_string_append(out, "sequence_parallel: true, ");
    if (pipeline > 1 && ONE_IN(3))
        g_string_append(out, "interleave: 2, ");
    if (pipeline > 1 && ONE_IN(3))
        g_string_append(out, "schedule: zero-bubble, ");
    if (tensor > 1 && ONE_IN(4))
        g_string_append(out, "overlap_tensor: true, ");
    if (data % 2 == 0 && ONE_IN(4))
        g_string_append(out, "context_parallel: 2, ");
    g_string_append_printf(out, "overlap: %s, ", ONE_OF("true", "true", "false"));
    g_string_append_printf(out, "order: %s, steps: 1}", ONE_OF("tp-dp-pp", "tp-dp-pp", "tp-pp-dp"));
    return g_string_free(out, FALSE);
}

static void add_queue_pairs(GString *scenario, GRand *random)
{
    g_string_replace(scenario, "network: {",
                     ONE_OF("network: {", "network: {", "network: {connections: 2, ",
                            "network: {connections: 8, "),
                     1);
}

/* Pipelines of many replicas, whose gradients meet the messages between the stages. */
char *fc_random_replicas(GRand *random)
{
    machine size = {.ranks_per_node = 2 * PICK(1, 2), .has_gpus = true};
    int tensor = size.ranks_per_node << PICK(0, 2) >> 1, pipeline = PICK(2, 4),
        data = 2 * PICK(2, 5);
    size.nodes = tensor * pipeline * data / size.ranks_per_node;
    GString *out = begin_scenario(random, size);
    add_queue_pairs(out, random);
    g_string_append_printf(out, "workload: {kind: training, model: {hidden: %d, ",
                           2048 * PICK(1, 3));
    g_string_append_printf(out, "sequence: %d, layers: 24, heads: 16, vocabulary: 8000}, ",
                           2048 * PICK(1, 4));
    g_string_append_printf(out, "tensor_parallel: %d, pipeline_parallel: %d, batch: %d, ", tensor,
                           pipeline, pipeline);
    g_string_append_printf(out, "interleave: %s, ", ONE_OF("1", "2", "6"));
    g_string_append_printf(out, "zero: %d, ", PICK(0, 1));
    g_string_append_printf(out, "order: %s, steps: 1}", ONE_OF("tp-dp-pp", "tp-dp-pp", "tp-pp-dp"));
    return g_string_free(out, FALSE);
}

/* Short interleaved pipelines, in which one gradient call follows another while messages pass. */
char *fc_random_busy_pipeline(GRand *random)
{
    int ranks_per_node = 2 << PICK(0, 2), interleave = 2 * PICK(1, 2);
    GString *out = g_string_new(NULL);
    g_string_append_printf(out,
                           "platform: {extends: h100-ndr, nodes: {ranks_per_node: %d, nics: %d}, ",
                           ranks_per_node, ranks_per_node);
    g_string_append_printf(out, "network: {link: %s}}, ranks: 64, ", ONE_OF("fdr", "edr", "ndr"));
    g_string_append_printf(
        out, "workload: {kind: training, model: {preset: llama3-8b, layers: %d}, ", 2 * interleave);
    g_string_append_printf(out, "sequence: %d, batch: 2, pipeline_parallel: 2, ",
                           1024 << PICK(0, 3));
    g_string_append_printf(out, "interleave: %d, zero: %d}", interleave, PICK(0, 1));
    return g_string_free(out, FALSE);
}

/* NCCL's calls of any size, with channels that may be copies of one another. */
char *fc_random_channels(GRand *random)
{
    machine size = {.ranks_per_node = 1 << PICK(0, 3), .has_gpus = true};
    size.nodes = PICK(2, 8);
    GString *out = begin_scenario(random, size);
    add_queue_pairs(out, random);
    g_string_append_printf(out, "workload: {collective: %s, ",
                           ONE_OF("allreduce", "allreduce, algorithm: ring",
                                  "allreduce, algorithm: tree", "allgather", "reduce-scatter",
                                  "bcast", "reduce"));
    int bytes = PICK(1 << 16, 1 << 17);
    g_string_append_printf(out, "total_size: %d}", (bytes << PICK(0, 6)) * ranks_of(size) / 16 * 4);
    return g_string_free(out, FALSE);
}

char *fc_random_data_parallel(GRand *random)
{
    machine size = {.has_gpus = ONE_IN(2), .ranks_per_node = 4, .may_be_noisy = true};
    size.nodes = size.has_gpus ? 2 * PICK(2, 6) : 2 * PICK(10, 20);
    GString *out = begin_scenario(random, size);
    g_string_append_printf(out, "workload: {kind: training, model: %s, batch: 8, ",
                           ONE_OF("resnet50", "alexnet", "googlenet", "bert-base"));
    g_string_append_printf(out, "step_time: %s, ", ONE_OF("10ms", "50ms", "300ms"));
    g_string_append_printf(
        out, "exchange: %s, ",
        size.has_gpus ? ONE_OF("ddp", "ddp, algorithm: ring", "horovod", "ddp, bucket: 4MiB",
                               "parameter-server, server_nodes: shared")
                      : ONE_OF("ddp, algorithm: ring", "horovod, algorithm: ring"));
    if (ONE_IN(4))
        g_string_append_printf(out, "allocation: %s, jobs: [{ranks: %d}, {ranks: %d}], ",
                               ONE_OF("block", "interleaved"), ranks_of(size) / 2,
                               ranks_of(size) / 2);
    g_string_append_printf(out, "steps: %d}", PICK(1, 2));
    return g_string_free(out, FALSE);
}

char *fc_random_long_call(GRand *random)
{
    machine size = {.has_gpus = ONE_IN(2), .ranks_per_node = 4};
    size.nodes = size.has_gpus ? PICK(4, 16) : PICK(85, 140);
    GString *out = begin_scenario(random, size);
    const char *call = size.has_gpus
                           ? ONE_OF("allreduce, algorithm: ring, total_size: 8GiB",
                                    "allreduce, algorithm: tree, size: 2GiB",
                                    "allreduce, algorithm: ring, protocol: ll128, size: 2GiB",
                                    "allgather, total_size: 8GiB",
                                    "reduce-scatter, protocol: ll, total_size: 512MiB",
                                    "bcast, size: 4GiB", "reduce, protocol: ll, size: 256MiB")
                           : ONE_OF("allreduce, algorithm: ring, size: 32MiB",
                                    "allreduce, algorithm: ring, size: 1MiB",
                                    "allgather, algorithm: ring, size: 64KiB",
                                    "bcast, algorithm: pipeline, segment: 8KiB, size: 8MiB",
                                    "reduce, algorithm: pipeline, segment: 2KiB, size: 2MiB",
                                    "bcast, algorithm: binary-tree, segment: 32KiB, size: 32MiB",
                                    "reduce, algorithm: binomial, segment: 8KiB, size: 8MiB");
    if (ONE_IN(4))
        g_string_append_printf(out,
                               "workload: {kind: calls, calls: [{collective: %s, blocking: false}, "
                               "{compute: 1ms}, {collective: %s}]}",
                               call, call);
    else
        g_string_append_printf(out, "workload: {collective: %s}", call);
    return g_string_free(out, FALSE);
}

/* Deep enough for the leaves to run far ahead of the rest. */
char *fc_random_deep_tree(GRand *random)
{
    machine size = {.has_gpus = true, .ranks_per_node = 1 << PICK(0, 2)};
    size.nodes = ONE_IN(2) ? 64 * PICK(2, 4) : PICK(100, 260);
    GString *out = begin_scenario(random, size);
    bool has_nvswitch =
        strstr(out->str, "h100") && strstr(out->str, "nccl-2.23") && size.ranks_per_node > 2;
    g_string_append_printf(out, "workload: {collective: allreduce, algorithm: %s, ",
                           has_nvswitch ? "nvls-tree" : "tree");
    g_string_append_printf(out, "channels: %d, ", 2 * size.ranks_per_node);
    g_string_append_printf(out, "size: %dMiB}", PICK(100, 400) * size.ranks_per_node);
    return g_string_free(out, FALSE);
}

char *fc_random_crowded_call(GRand *random)
{
    machine size = {.has_gpus = ONE_IN(3), .ranks_per_node = 2, .may_be_noisy = true};
    size.nodes = PICK(36, 56);
    GString *out = begin_scenario(random, size);
    g_string_append_printf(out, "workload: {collective: %s, ",
                           size.has_gpus ? ONE_OF("alltoall", "alltoallv, skew: 0.5")
                                         : ONE_OF("alltoall, algorithm: linear",
                                                  "alltoallv, algorithm: linear, skew: 1",
                                                  "alltoall, algorithm: linear-sync, window: 40"));
    g_string_append_printf(out, "size: %s}", ONE_OF("4KiB", "100kB", "1MB"));
    return g_string_free(out, FALSE);
}

/* Enough flows with routes of their own for the solver to go in steps. */
char *fc_random_crowd(GRand *random)
{
    machine size = {.has_gpus = ONE_IN(2), .ranks_per_node = 1 << PICK(0, 2), .may_be_noisy = true};
    size.nodes = PICK(96, 128) / size.ranks_per_node;
    GString *out = begin_scenario(random, size);
    add_queue_pairs(out, random);
    g_string_append_printf(out, "workload: {collective: %s, ",
                           size.has_gpus ? ONE_OF("alltoall", "alltoallv, skew: 0.2")
                                         : ONE_OF("alltoall, algorithm: linear",
                                                  "alltoallv, algorithm: linear, skew: 0.5",
                                                  "alltoall, algorithm: linear-sync, window: 50"));
    g_string_append_printf(out, "size: %s}", ONE_OF("4KiB", "100kB", "1MB"));
    return g_string_free(out, FALSE);
}

/* Links whose handshakes, gaps and costs make ties likely or unlikely. */
static void append_varied_link(GString *out, GRand *random)
{
    g_string_append_printf(out, "link: {%s, ",
                           ONE_OF("preset: edr", "preset: hdr", "preset: omni-path",
                                  "preset: roce-100", "bandwidth: 100Gb/s, latency: 1us"));
    g_string_append_printf(out, "protocol: %s, ", ONE_OF("read", "write", "receiver-write"));
    g_string_append_printf(out, "%s}, ",
                           ONE_OF("", "", "", "", "gap: 2us", "overhead_per_byte: 0.05ns",
                                  "duplex_bandwidth: 150Gb/s", "async_progress: true",
                                  "registration: {fixed: 5us, cache: false}"));
}

/* A lone MPI call on a tree whose last leaf may be part-filled, and which may have a slow cable. */
static GString *begin_call_on_tree(GRand *random, machine size, int leaf_size)
{
    GString *out = g_string_new("platform: {");
    append_nodes(out, random, size, size.ranks_per_node > 1 ? PICK(1, 2) : 1);
    g_string_append(out, "network: {");
    append_varied_link(out, random);
    g_string_append_printf(out, "routing: %s, ",
                           ONE_OF("static", "static", "static", "adaptive", "adaptive", "ecmp"));
    g_string_append_printf(out, "topology: {kind: fat-tree, leaf_size: %d, oversubscription: %d}}",
                           leaf_size, PICK(1, 2));
    if (ONE_IN(6))
        g_string_append(out, ", faults: [{link: [leaf1, spine0], speed: 25%}]");
    g_string_append_printf(out, "}, seed: %d, ", PICK(1, 1000));
    g_string_append_printf(out, "placement: %s, ",
                           ONE_OF("block", "block", "block", "block", "cyclic", "random"));
    return out;
}

char *fc_random_symmetric_call(GRand *random)
{
    bool is_logarithmic = ONE_IN(3);
    machine size = {.nodes = is_logarithmic ? 8192 : 8 * PICK(30, 32), .ranks_per_node = 1};
    GString *out = begin_call_on_tree(random, size, is_logarithmic ? 64 : 4 << PICK(0, 2));
    g_string_append_printf(
        out, "workload: {collective: %s, ",
        is_logarithmic
            ? ONE_OF("allreduce, algorithm: recursive-doubling", "allgather, algorithm: bruck")
            : ONE_OF("alltoall, algorithm: pairwise", "alltoall, algorithm: scattered, window: 2",
                     "reduce-scatter, algorithm: pairwise"));
    g_string_append_printf(out, "size: %s}", ONE_OF("8", "8KiB", "20kB", "1MiB"));
    return g_string_free(out, FALSE);
}

char *fc_random_call_at_once(GRand *random)
{
    machine size = {.ranks_per_node = 8 * PICK(2, 4)};
    size.nodes = 230 / size.ranks_per_node + 1;
    GString *out = begin_call_on_tree(random, size, 2 * PICK(2, 3));
    g_string_append_printf(out, "workload: {collective: alltoall, algorithm: linear, size: %s}",
                           ONE_OF("1KiB", "8KiB", "20kB", "1MiB", "32MiB"));
    return g_string_free(out, FALSE);
}

char *fc_random_loop(GRand *random)
{
    machine size = {.has_gpus = ONE_IN(3), .may_be_noisy = true};
    size.ranks_per_node = 1 << PICK(0, 2);
    size.nodes = PICK(2, size.has_gpus ? 6 : 12);
    GString *out = begin_scenario(random, size);
    g_string_append_printf(out, "method: %s, ",
                           ONE_OF("loop", "root-loop", "nccl-tests", "osu", "barrier"));
    g_string_append_printf(out, "iterations: %s, ", ONE_OF("20", "60", "250"));
    g_string_append_printf(out, "workload: {collective: %s, ",
                           ONE_OF("allreduce", "allreduce", "bcast", "reduce", "gather", "scatter",
                                  "allgather", "alltoall", "reduce-scatter"));
    g_string_append_printf(out, "total_size: %d}", ranks_of(size) * (8 << PICK(0, 16)));
    return g_string_free(out, FALSE);
}

char *fc_random_md(GRand *random)
{
    machine size = {.nodes = PICK(2, 6), .ranks_per_node = 4, .may_be_noisy = true};
    GString *out = begin_scenario(random, size);
    g_string_append_printf(out, "workload: {kind: md, atoms: %s, ", ONE_OF("4000", "1e5", "2e6"));
    g_string_append_printf(out, "steps: %d, ", PICK(201, 2500));
    g_string_append_printf(out, "rebuild: %s, ", ONE_OF("1", "10", "20", "150"));
    g_string_append_printf(out, "thermo: %s, ", ONE_OF("0", "1", "50", "333", "1000"));
    g_string_append_printf(out, "check: %s}", ONE_OF("false", "false", "true"));
    return g_string_free(out, FALSE);
}
