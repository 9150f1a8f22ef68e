version: 1
name: abci-calibrated
description: The platform abci, as 'fabricast calibrate abci-full-nodes' fits it
source: aistabci/abci-docs, en/docs/system-overview.md. It does not give the switches, so one stands for them.
nodes:
  count: 32
  ranks_per_node: 4
  nics: 2
  striping: all
  device: v100
  internal: nvlink2
  internal_topology: mesh
network: {link: edr}
library: openmpi-4.0
libraries:
  mpi:
    buffers: host
    nodes:
      internal:
        preset: shm
        ranges:
        - {from: 0, latency: 0.3669us, overhead: 0.3225us, overhead_per_byte: 0.1806ns}
        - {from: 4097, latency: 0.1854us, overhead: 0.08777us, overhead_per_byte: 0.1433ns}
      internal_topology: switch
      cache_per_rank: 0
      cache: {size: 8388608, speedup: 1.21}
      memory_bandwidth: 12.49GB/s
      busy_overhead: 0.01783us
      reduction_rate: 3.828GB/s
    network:
      link:
        eager_limit: 16384
        ranges:
        - {from: 0, overhead: 0.1601us, latency: 0.4365us, overhead_per_byte: 0.1514ns, latency_per_byte: 2.642ns}
        - {from: 317, overhead: 0.1629us, latency: 1.22us, overhead_per_byte: 0.07571ns, latency_per_byte: 0.1734ns}
        - {from: 16385, overhead: 0.1217us, latency: 6.463us, bandwidth: 11.95GB/s}
        overhead_per_byte: 0ns
        gap: 0.02us
typical:
  preset: measured-clusters
  latency_factor: 1.11
  inline_overhead_factor: 0.811
  inline_overhead_per_byte: 0.16ns
  inline_latency_per_byte: 1.2ns
  overhead_factor: 1.02
  eager_added_latency: 453ns
  eager_overhead_per_byte: 0.0684ns
  eager_latency_per_byte: 0.325ns
  rendezvous_added_latency: 942ns
  shm_latency: 236ns
  shm_eager_overhead_per_byte: 0.181ns
  shm_overhead_per_byte: 0.118ns
  memory_bandwidth_per_core: 0.92GB/s
  cached_bandwidth_factor: 1.98
  busy_overhead: 199ns
corrections:
- collective: pingpong
  library: openmpi-4.0
  nodes: 2
  ranks: 2
  factors:
    4: 1.012
    16: 0.9749
    64: 1.014
    256: 0.9988
    1024: 0.9683
    4096: 1.121
    16384: 0.9719
    65536: 0.9927
    262144: 1.002
    1048576: 1.02
    4194304: 0.9928
- collective: stream
  library: openmpi-4.0
  nodes: 2
  ranks: 2
  window: 64
  factors:
    4: 0.9833
    16: 1.058
    64: 0.9836
    256: 0.9918
    1024: 1.017
    4096: 0.9506
    16384: 1.024
    65536: 1.093
    262144: 0.986
    1048576: 0.9785
    4194304: 0.9793
- collective: allreduce
  library: openmpi-4.0
  nodes: 1
  ranks: 4
  factors:
    4: 0.8191
    16: 0.804
    64: 1.049
    256: 1.044
    1024: 0.9538
    4096: 0.926
    16384: 0.9347
    65536: 0.8114
    262144: 0.8489
    1048576: 0.9615
    4194304: 1.168
    16777216: 0.9277
- collective: allreduce
  library: openmpi-4.0
  nodes: 2
  ranks: 8
  factors:
    4: 1.098
    16: 1.092
    32: 1.131
    64: 1.242
    128: 1.202
    512: 1.032
    1024: 0.9907
    2048: 1.023
    4096: 0.9722
    16384: 0.9791
    32768: 1.002
    65536: 0.9456
    131072: 0.8304
    524288: 0.9462
    1048576: 1.1
    2097152: 1.073
    8388608: 1.227
    16777216: 1.054
primitives:
- collective: pingpong
  nodes: 2
  ranks: 2
  library: mpi
  up_to: 4194304
  lines:
  - {from: 4, time: 0.84625us, per_byte: 2.8052ns}
  - {from: 1024, time: 1.6554us, per_byte: 0.25628ns}
  - {from: 2049, time: 1.8359us, per_byte: 0.28421ns}
  - {from: 8193, time: 1.6554us, per_byte: 0.25628ns}
  - {from: 65536, time: 8.3064us, per_byte: 0.042385ns}
- collective: allreduce
  nodes: 1
  ranks: 4
  library: mpi
  up_to: 16777216
  lines:
  - {from: 4, time: 1.6177us, per_byte: 9.9183ns}
  - {from: 256, time: 2.4273us, per_byte: 0.79426ns}
  - {from: 2049, time: 2.7903us, per_byte: 0.91302ns}
  - {from: 8193, time: 2.8014us, per_byte: 0.91666ns}
  - {from: 32769, time: 2.4273us, per_byte: 0.79426ns}
  - {from: 131073, time: 2.1281us, per_byte: 0.69634ns}
  - {from: 524289, time: 2.4273us, per_byte: 0.79426ns}
  - {from: 2097153, time: 2.7926us, per_byte: 0.91377ns}
  - {from: 8388609, time: 2.4273us, per_byte: 0.79426ns}
- collective: allreduce
  nodes: 2
  ranks: 8
  library: mpi
  up_to: 16777216
  lines:
  - {from: 4, time: 3.2344us, per_byte: 7.9807ns}
  - {from: 64, time: 3.9223us, per_byte: 1.6536ns}
  - {from: 16384, time: 14.414us, per_byte: 0.84652ns}
calibration:
  sources:
  - {log: abci-two-nodes.csv, collective: pingpong, nodes: 2, ranks: 2, part: mpi network, median_error: 0.0%, digest: fa01f83eed4f}
  - {log: abci-two-nodes.csv, collective: stream, nodes: 2, ranks: 2, part: mpi network, median_error: 0.0%, digest: 22ed278869a9}
  - {log: abci-two-nodes.csv, collective: allreduce, nodes: 1, ranks: 4, part: mpi internal, median_error: 0.0%, digest: 2e57fa771ad8}
  - {log: abci-full-nodes.csv, collective: allreduce, nodes: 2, ranks: 8, part: mpi network, median_error: 0.0%, digest: 598fbe15e625}
  intervals:
    libraries.mpi.network.link.eager_limit: 16384 to 65535
    libraries.mpi.network.link.ranges.0.overhead: 0.1496us to 0.1714us
    libraries.mpi.network.link.ranges.0.latency: 0.3833us to 0.4973us
    libraries.mpi.network.link.ranges.0.overhead_per_byte: undetermined
    libraries.mpi.network.link.ranges.0.latency_per_byte: 2.132ns to 3.268ns
    libraries.mpi.network.link.ranges.1.overhead: 0.1387us to 0.1913us
    libraries.mpi.network.link.ranges.1.latency: 1.048us to 1.427us
    libraries.mpi.network.link.ranges.1.overhead_per_byte: 0.06824ns to 0.08395ns
    libraries.mpi.network.link.ranges.1.latency_per_byte: 0.1431ns to 0.2107ns
    libraries.mpi.network.link.ranges.2.latency: 5.691us to 7.336us
    libraries.mpi.network.link.ranges.2.bandwidth: 11.51GB/s to 12.41GB/s
    libraries.mpi.nodes.memory_bandwidth: 9.409GB/s to 16.59GB/s
    libraries.mpi.nodes.busy_overhead: undetermined
    libraries.mpi.nodes.reduction_rate: undetermined
    libraries.mpi.nodes.cache.speedup: 0.7425 to 1.971
    libraries.mpi.nodes.internal.ranges.0.latency: undetermined
    libraries.mpi.nodes.internal.ranges.0.overhead: undetermined
    libraries.mpi.nodes.internal.ranges.0.overhead_per_byte: undetermined
    libraries.mpi.nodes.internal.ranges.1.latency: undetermined
    libraries.mpi.nodes.internal.ranges.1.overhead: undetermined
    libraries.mpi.nodes.internal.ranges.1.overhead_per_byte: undetermined
    libraries.mpi.network.link.gap: undetermined
  uncertainty:
    libraries.mpi.network.link.ranges.0.overhead:
      spread: 1.03
      libraries.mpi.network.link.ranges.0.overhead_per_byte: -0.60
      libraries.mpi.network.link.ranges.0.latency: -0.52
    libraries.mpi.network.link.ranges.0.latency:
      spread: 1.06
      libraries.mpi.network.link.ranges.0.latency_per_byte: -0.54
      libraries.mpi.network.link.ranges.0.overhead: -0.52
    libraries.mpi.network.link.ranges.0.overhead_per_byte:
      spread: 1.31
      libraries.mpi.network.link.ranges.0.overhead: -0.60
    libraries.mpi.network.link.ranges.0.latency_per_byte:
      spread: 1.10
      libraries.mpi.network.link.ranges.0.latency: -0.54
    libraries.mpi.network.link.ranges.1.overhead:
      spread: 1.08
      libraries.mpi.network.link.ranges.1.overhead_per_byte: -0.60
      libraries.mpi.network.link.ranges.1.latency: -0.38
    libraries.mpi.network.link.ranges.1.latency:
      spread: 1.07
      libraries.mpi.network.link.ranges.1.latency_per_byte: -0.53
      libraries.mpi.network.link.ranges.1.overhead: -0.38
    libraries.mpi.network.link.ranges.1.overhead_per_byte:
      spread: 1.05
      libraries.mpi.network.link.ranges.1.overhead: -0.60
    libraries.mpi.network.link.ranges.1.latency_per_byte:
      spread: 1.09
      libraries.mpi.network.link.ranges.1.latency: -0.53
    libraries.mpi.network.link.ranges.2.latency:
      spread: 1.06
      libraries.mpi.network.link.ranges.2.bandwidth: 0.31
    libraries.mpi.network.link.ranges.2.bandwidth:
      spread: 1.02
      libraries.mpi.network.link.ranges.2.latency: 0.31
    libraries.mpi.nodes.memory_bandwidth: {spread: 1.15, libraries.mpi.nodes.reduction_rate: -0.51}
    libraries.mpi.nodes.reduction_rate:
      spread: 1.49
      libraries.mpi.nodes.cache.speedup: -0.72
      libraries.mpi.nodes.memory_bandwidth: -0.51
    libraries.mpi.nodes.cache.speedup: {spread: 1.26, libraries.mpi.nodes.reduction_rate: -0.72}
    libraries.mpi.nodes.internal.ranges.0.latency:
      spread: 1.62
      libraries.mpi.nodes.internal.ranges.0.overhead: -0.94
    libraries.mpi.nodes.internal.ranges.0.overhead:
      spread: 1.33
      libraries.mpi.nodes.internal.ranges.0.latency: -0.94
  measure_next:
  - allreduce on 8 full nodes, which would narrow the range of its short calls on all 32 from a factor of 2.0 to 1.7
  - the ping-pong and the stream again, with more repetitions
  - a small all-to-all on all the ranks of one node
  - an allreduce and an allgather on one node, up to 64 MiB
  - a ping-pong and a stream inside one node (mpirun -np 2 fabricast-measure)
  - streams of several pairs at once (osu_mbw_mr)
