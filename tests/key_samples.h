/* The scenarios of tests/every_key.c, and the values that it gives their keys. The values are
 * drastic, so that each key becomes what limits the run. */
#pragma once

#include "base/keys.h"

/* Keys that only describe. `calibration` is the record of a fit. */
#define LABELS "version description source calibration workload.model.layers.0.name"

/* These are changed as a whole. The keys inside them have the same reader as those of another
 * place, where they are changed one by one. */
#define WALKED_ELSEWHERE                                                                           \
    "platform libraries workload.jobs workload.model.layers.0.layers training.0.set.device "       \
    "network.topology.global_link network.sites.link "                                             \
    "network.topology.nodes.0.link network.topology.links.0.link"

/* These only steer NCCL's choice, so one value can rightly change nothing. tests/nccl_choices.c has
 * them. */
#define STEER_NCCL "library.constants nccl.graphs nodes.host nodes.device.host"

/* These only decide whether a run is refused. tests/estimates.c has them. */
#define RUN_LIMITS "max_messages max_memory"

/* To set one of these is an error, whatever its value. */
#define ALWAYS_REFUSED "^(vary|variants|baseline|target\\.|extends)"

#define MACHINE                                                                                    \
    "nodes: {count: 4, ranks_per_node: 3, nics: 3, device: v100, internal: nvlink2, pcie: "        \
    "pcie4, device_overhead: 0}, "                                                                 \
    "network: {link: edr, topology: {kind: fat-tree, leaf_size: 4}}, library: openmpi-4.1, "
#define CURVE(collective, library, time)                                                           \
    "{collective: " collective ", nodes: 4, ranks: 12, library: " library                          \
    ", lines: [{from: 0, time: " time                                                              \
    ", per_byte: 1ns}, {from: 1MiB, time: 30us, per_byte: 0.5ns}]}, "
#define CURVES_OF(library, time)                                                                   \
    CURVE("allreduce", library, time) CURVE("alltoall", library, time) CURVE("bcast", library, time)
#define CURVES "primitives: [" CURVES_OF("mpi", "9us") CURVES_OF("nccl", "20us") "]"

static const char *const sample_files[][2] = {
    {"plain.yaml",
     "{" MACHINE CURVES ", libraries: {mpi: {buffers: host, nodes: {internal: shm}}}}"},
    {"calibrated.yaml",
     "{" MACHINE CURVES ", calibration: {}, libraries: {mpi: {buffers: host, "
     "nodes: {reduction_rate: 2GB/s, cache: {size: 8MiB, speedup: 1.1}, internal: {preset: shm, "
     "ranges: ["
     "{from: 0, latency: 0.2us, overhead: 0.4us, overhead_per_byte: 0.1ns, gap: 9ns}]}}, "
     "network: {link: {eager_limit: 16KiB, ranges: ["
     "{from: 0, latency: 1us, overhead: 0.2us, overhead_per_byte: 0.1ns, latency_per_byte: 1ns, "
     "gap: 9ns}, "
     "{from: 16385, latency: 6us, overhead: 0.2us, bandwidth: 11GB/s}]}}}}, "
     "nccl: {launch: 9us, network_latency: 8us, channel_bandwidth: 9GB/s, "
     "network_channel_bandwidth: 6GB/s, internal_efficiency: 80%, network_efficiency: 90%}}"},
    {"hosts", "node3 slots=2\nnode1 slots=3\n"},
    {"bare-hosts", "node3\nnode1\n"},
    {"tuned.conf", "1\n2\n1\n1\n1\n0 1 0 0\n"},
    {"ring.lua", "compute(params.work or 1e-6); for _ = 1, 3 do allreduce(8) end"},
    {"other.lua", "barrier()"},
    {"actions.txt", "0 init\n1 init\n0 compute 1e6\n0 allreduce 800 0\n1 allreduce 800 0\n0 "
                    "finalize\n1 finalize\n"},
    {"other.goal", "num_ranks 2\nrank 0 {\ncalc 5\n}\nrank 1 {\n}\n"},
};

/* Small and large messages, with and without adding up. */
#define CALLS                                                                                      \
    "{kind: calls, calls: [{collective: allreduce, size: 96}, {collective: allreduce, size: "      \
    "1536KiB}, "                                                                                   \
    "{collective: alltoall, size: 32KiB}, {collective: bcast, size: 2KiB}]}"

#define ON_PLAIN(workload) "{platform: plain.yaml, ranks: 6, workload: {" workload "}}"
#define ON_NCCL(workload)                                                                          \
    "{platform: plain.yaml, library: nccl, ranks: 8, workload: {" workload "}}"
#define JOBS                                                                                       \
    "{ranks: 6, workload: {collective: alltoall, size: 1000}}, {ranks: 6, workload: {" LENET "}}"
#define LENET "kind: training, model: lenet, batch: 8"

/* The scenarios in which the keys of each kind of workload are changed. */
static const char *const workloads[][2] = {
    {"collective", ON_PLAIN("collective: bcast, algorithm: scatter-allgather, size: 1000")},
    {"collective", ON_PLAIN("collective: alltoallv, size: 1000, skew: 1")},
    {"collective", ON_NCCL("collective: allreduce, size: 1000008")},
    {"calls", ON_PLAIN("kind: calls, calls: [{collective: bcast, algorithm: "
                       "scatter-allgather, size: 1000}, {compute: 1ms}]")},
    {"script", ON_PLAIN("kind: script, script: ring.lua")},
    {"replay",
     "{platform: plain.yaml, workload: {kind: replay, trace: actions.txt, host_speed: 1e9}}"},
    {"overlap", ON_PLAIN("kind: overlap, size: 1MiB, compute: 50us, lead: 9us")},
    {"md", ON_PLAIN("kind: md, atoms: 4000, steps: 20")},
    {"training", ON_NCCL(LENET ", exchange: horovod")},
    {"training", ON_PLAIN(LENET ", exchange: parameter-server")},
    {"training", ON_PLAIN(LENET ", exchange: bigdl")},
    {"training",
     ON_NCCL("kind: training, global_batch: 48, tensor_parallel: 2, pipeline_parallel: 2, "
             "model: {hidden: 256, layers: 4, heads: 4, sequence: 64}")},
    {"jobs", "{platform: plain.yaml, workload: {kind: jobs, jobs: [" JOBS "]}}"},
};

static const char *const values_by_type[FC_KEY_INCLUDE] = {
    [FC_KEY_INT] = "[2, 1, 4, 3, 8, 12]",
    [FC_KEY_NUMBER] = "[3, 0.01, 90]",
    [FC_KEY_RATIO] = "[2]",
    [FC_KEY_FRACTION] = "[10%]",
    [FC_KEY_BOOL] = "[true, false]",
    [FC_KEY_SIZE] = "[64, 1MiB, 16]",
    [FC_KEY_TIME] = "[3ms]",
    [FC_KEY_TIME_PER_BYTE] = "[20ns]",
    [FC_KEY_BANDWIDTH] = "[50MB/s, 5000GB/s]",
};
#define VALUES_OF_SERIES "[2, 96, 4000]"

/* For a mapping as a whole, by the id of its table. */
static const char *const values_by_table[][2] = {
    {"link", "[sdr, nvlink4]"},
    {"device", "[k80]"},
    {"typical", "[none, measured-clusters]"},
    {"topology", "[switch]"},
    {"prices", "[example-ndr]"},
    {"library", "[mpich-4.1, nccl-2.4]"},
    {"platform", "[edr-64]"},
    {"workload", "[{collective: allreduce, size: 8}]"},
    {"group", "[{size: 2}]"},
};

/* By the ending of a key. The first that fits is taken. */
static const char *const values_by_key[][2] = {
    {"nccl.launch", "[3ms]"},
    {"nccl.internal_latency", "[3ms]"},
    {"nccl.network_latency", "[3ms]"},
    {"copy_bandwidth", "[50MB/s]"},
    {"nccl.algorithms", "[ring, tree]"},
    {"nccl.protocols", "[simple, ll]"},
    {"min_channels", "[32]"},
    {"max_channels", "[1]"},
    {"corrections.0.protocol", "[ll]"},
    {"choices.0.collective", "[bcast]"},
    {"choices.0.algorithm", "[tree]"},
    {"choices.0.from", "[1GiB]"},
    {"device.pcie", "[pcie3]"},
    {"network.planes", "[3]"},
    {"sites.count", "[4]"},
    {"channel_bandwidth", "[50MB/s]"},
    {"network_channel_bandwidth", "[50MB/s]"},
    {"internal_efficiency", "[1%]"},
    {"network_efficiency", "[1%]"},
    {"fitted_on.gap", "[0]"},
    {"fitted_on.internal_bandwidth", "[130GB/s, 50MB/s]"},
    {"loggp.G", "[20ns]"},
    {"workload.kind", "[calls, collective]"},
    {"workload.cycle", "[1us]"},
    {"workload.efficiency", "[0.01%]"},
    {"workload.compute", "[3ms]"},
    {"workload.jobs", "[[{ranks: 4}, {ranks: 2, start: 1ms}]]"},
    {"link.preset", "[sdr]"},
    {"uplink.preset", "[sdr]"},
    {"global_link.preset", "[sdr]"},
    {"gpu_link.preset", "[sdr]"},
    {"internal.preset", "[pcie3, sdr]"},
    {"pcie.preset", "[sdr]"},
    {"device.preset", "[k80]"},
    {"transport.preset", "[ipoib]"},
    {"prices.preset", "[example-ndr]"},
    {"corrections.0.library", "[mpich-4.1]"},
    {"factors", "[{8: 5}]"},
    {"algorithms", "[{0: linear}]"},
    {"spreads", "[{busy_overhead: 3}]"},
    {"typical.preset", "[none, measured-clusters]"},
    {"library.preset", "[mpich-4.1]"},
    {"model.preset", "[cifar10-quick]"},
    {"library.family", "[nccl, mpi]"},
    {"family", "[nvlink, memory]"},
    {"device.link", "[pcie3]"},
    {"device.type", "[cpu]"},
    {"compute_capability", "[35]"},
    {"striping", "[all]"},
    {"rules_file", "[tuned.conf]"},
    {"defaults", "[{all: {segment: 64}, alltoall: {window: 1}}]"},
    {"rules", "[{allreduce: [{use: reduce-bcast}]}]"},
    {"fallbacks", "[{allreduce: {recursive-doubling: {if: 1, use: reduce-bcast}, rabenseifner: "
                  "{if: 1, use: ring}}}]"},
    {"terms", "[{large: 1, payload_share: 0.1}]"},
    {"kind", "[switch, overlap]"},
    {"topology.switches", "[[a, b, c, d]]"},
    {"nodes.0.name", "['n[2-3]', n0]"},
    {"nodes.0.switches", "[[b, b, b]]"},
    {"links.0.between", "[[a, c]]"},
    {"dimensions", "[[12], [3, 4]]"},
    {"faults.0.link", "[[leaf1, spine0], [node0, leaf0]]"},
    {"faults.0.switch", "[leaf0]"},
    {"when.framework", "[x]"},
    {"when.model_kind", "[layers]"},
    {"when.model", "[lenet]"},
    {"when.sequence", "[8]"},
    {"when.batch", "[8]"},
    {"when.precision", "[fp16]"},
    {"when.exchange", "[horovod]"},
    {"when.overlap", "[true]"},
    {"currency", "[EUR]"},
    {"name", "[other]"},
    {"extends", "[ideal]"},
    {"baseline", "[other]"},
    {"hostfile", "[hosts]"},
    {"hosts", "['node3*3,node1*3']"},
    {"placement", "[cyclic, random]"},
    {"algorithm", "[ring, binomial, linear, pairwise]"},
    {"sizes", "[[8, 8, 8, 8, 8, 800]]"},
    {"window", "[1]"},
    {"within", "[linear]"},
    {"between", "[linear]"},
    {"script", "[other.lua]"},
    {"params", "[{work: 1ms}]"},
    {"max_calls", "[1, 1000]"},
    {"trace", "[other.goal]"},
    {"host_speed", "[2e9]"},
    {"host_scale", "[3]"},
    {"data_parallel_group", "[none]"},
    {"box", "[[10, 20, 40]]"},
    {"grid", "[[6, 1, 1]]"},
    {"framework", "[other]"},
    {"exchange", "[cntk]"},
    {"zero", "[1]"},
    {"model", "[cifar10-quick]"},
    {"tensors", "[64x64]"},
    {"flops", "[1e12]"},
    {"0.layers", "[[{tensors: 64x64}]]"},
    {"layers", "[8]"},
    {"libraries", "[{mpi: {network: {link: {latency: 9ms}}}, nccl: {nccl: {launch: 9ms}}}]"},
    {"transport", "[rdma, ipoib, tcp]"},
    {"nic_binding", "[[0, 0, 0]]"},
    {"vary", "[{seed: [1, 2]}]"},
    {"variants", "[[{name: other, seed: 2}]]"},
};

#define TOPOLOGY(keys) "{network.topology: {" keys "}}"

#define GRAPH                                                                                      \
    "{prices: {switch: 1}, network.topology: {kind: graph, switches: [a, b, c], links: "           \
    "[{between: [a, b], link: edr}, {between: [b, c]}], "                                          \
    "nodes: [{name: 'n[0-1]', switches: a, link: edr}, {name: 'n[0-1]', switches: a}, {name: "     \
    "'n[0-3]', switches: b}, {name: 'n[2-3]', switches: b}]}}"
#define SMALL_BCAST                                                                                \
    "workload.calls: [{collective: bcast, algorithm: chain, segment: 512, size: 2KiB}]"
#define GPUS                                                                                       \
    "workload.gpu_calls: 9, workload.gpu_bytes: 1MiB, workload.gpu_location: chassis, "            \
    "workload.gpu_link: pcie4"

/* The settings without which some keys would be refused, or would not be what limits the run. The
 * last that fits is taken. */
static const char *const contexts[][2] = {
    {"network.link.ranges", "{network.link.ranges: [{from: 0, send_overhead: 1us}]}"},
    {"nodes.internal.ranges", "{nodes.internal.ranges: [{from: 0, send_overhead: 1us}]}"},
    {"nodes.pcie.ranges", "{nodes.pcie.ranges: [{from: 0}]}"},
    {"nodes.internal.eager_limit nodes.internal.loggp.S", "{" SMALL_BCAST "}"},
    {"network.topology.uplink", "{network.topology.uplink: hdr}"},
    {"network.topology.uplink.ranges",
     "{network.topology.uplink: {bandwidth: 1GB/s, ranges: [{from: 0}]}}"},
    {"network.topology.radix network.link.links_per_port network.topology.uplink.links_per_port",
     "{prices: example-ndr, network.topology: {kind: fat-tree, radix: 6, uplink: edr}}"},
    {"network.topology.pod_size network.topology.core_oversubscription",
     TOPOLOGY("kind: fat-tree, leaf_size: 2, levels: 3, pod_size: 3")},
    {"network.topology.switches_per_group network.topology.global_links "
     "network.topology.global_link network.topology.global_latency",
     TOPOLOGY("kind: dragonfly, leaf_size: 2, switches_per_group: 3, global_links: 2, global_link: "
              "edr")},
    {"network.topology.leaves_per_group network.topology.spines_per_group",
     TOPOLOGY("kind: dragonfly+, leaf_size: 2, leaves_per_group: 3, spines_per_group: 3")},
    {"network.topology.backplane", TOPOLOGY("kind: switch")},
    {"network.topology.dimensions network.topology.cables network.topology.cable_latency",
     TOPOLOGY("kind: torus, dimensions: [2, 6]")},
    {"network.topology.switches network.topology.nodes network.topology.links", GRAPH},
    {"library.terms", "{library.terms: {large: 0}, library.rules: {allreduce: [{if: large, use: "
                      "reduce-bcast}, {use: ring}]}}"},
    {"nccl.fitted_on.gap", "{network.link.gap: 1ms, nccl.fitted_on.gap: 1ms}"},
    {"nodes.pcie.mtu", "{nodes.pcie.bandwidth: 1GB/s}"},
    {"network.sites", "{network.sites: {cables: 2, latency: 9us}}"},
    {"nccl.choices", "{nccl.choices: [{collective: allreduce, nodes: 4, ranks: 12, algorithm: "
                     "ring, protocol: simple, channels: 1}]}"},
    {"faults", "{faults: [{link: [leaf0, spine0], speed: 1%}]}"},
    {"faults.0.cables", "{faults: [{link: [node0, leaf0], speed: 1%}]}"},
    {"faults.0.switch", "{faults: [{switch: spine0, speed: 1%}]}"},
    {"faults.0.failed", "{faults: [{link: [leaf0, spine0], failed: false}]}"},
    {"faults.0.rank", "{ranks: 8, faults: [{rank: 9, slowdown: 9}]}"},
    {"faults.0.slowdown faults.0.delay", "{faults: [{rank: 0, slowdown: 9}]}"},
    {"corrections", "{corrections: [{collective: allreduce, library: openmpi-4.1, nodes: 2, ranks: "
                    "6, factors: {8: 2}}]}"},
    {"corrections.0.protocol",
     "{corrections: [{collective: allreduce, library: nccl-2.30, buffers: device, algorithm: "
     "nccl-tree, protocol: simple, nodes: 2, ranks: 6, factors: {8: 2}}]}"},
    {"nodes.cache_per_rank", "{nodes.cached_bandwidth: 50MB/s}"},
    {"noise.interruptions", "{noise.interruptions: {every: 1us, duration: 1us}}"},
    {"training", "{training: [{set: {step_time: 1ms}}]}"},
    {"prices", "{prices: {node: 1}}"},
    {"placement.launcher", "{placement.hostfile: bare-hosts}"},
    {"workload.calls.0.total_size", "{workload.calls: [{collective: bcast, total_size: 8}]}"},
    {"workload.calls.0.compute", "{workload.calls: [{compute: 1us}]}"},
    {"workload.early", "{network.link.registration.fixed: 1ms}"},
    {"workload.steps", "{noise.compute: 20%}"},
    {"workload.threads", "{ranks: 12, nodes.count: 8, workload.over_rdma.overhead: 1ms}"},
    {"workload.over_rdma.large_overhead_per_byte",
     "{workload.model: {layers: [{tensors: 60000000}]}, workload.partition: 0}"},
    {"workload.model.heads", "{workload.flash_attention: false}"},
    {"workload.model.layers.0",
     "{workload.model: {layers: [{tensors: 500x800}]}, workload.launch: 0}"},
    {"workload.model.layers.0.layers workload.model.layers.0.repeat",
     "{workload.model: {layers: [{repeat: 5, layers: [{tensors: 500x800}]}]}}"},
    {"workload.slack workload.gpu_link", "{" GPUS "}"},
    {"workload.gpu_link.ranges",
     "{" GPUS ", workload.gpu_link.ranges: [{from: 0, send_overhead: 1us}]}"},
    {"workload.allocation workload.alone",
     "{ranks: 12, nodes.count: 12, faults: [{rank: 3, slowdown: 9}], workload.jobs: [{ranks: 6}, "
     "{ranks: 6}]}"},
};
