version: 1
name: abci-calibrated
description: The platform abci, as 'fabricast calibrate abci-two-nodes' fits it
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
        - {from: 0, latency: 0.08629us, overhead: 0.4302us, overhead_per_byte: 0.09434ns}
        - {from: 4097, latency: 0.08609us, overhead: 0.0767us, overhead_per_byte: 0.2101ns}
      internal_topology: switch
      cache: {size: 8388608, speedup: 1.058}
      memory_bandwidth: 21.97GB/s
      reduction_rate: 2.547GB/s
    network:
      link:
        eager_limit: 16384
        ranges:
        - {from: 0, overhead: 0.1601us, latency: 0.4366us, overhead_per_byte: 0.1515ns, latency_per_byte: 2.642ns}
        - {from: 317, overhead: 0.1629us, latency: 1.22us, overhead_per_byte: 0.07571ns, latency_per_byte: 0.1734ns}
        - {from: 16385, overhead: 0.15us, latency: 6.421us, bandwidth: 11.95GB/s}
corrections:
- collective: pingpong
  library: openmpi-4.0
  nodes: 2
  ranks: 2
  factors:
    4: 1.012
    16: 0.9747
    64: 1.014
    256: 0.9988
    1024: 0.9683
    4096: 1.121
    16384: 0.9719
    65536: 0.9926
    262144: 1.002
    1048576: 1.02
    4194304: 0.9928
- collective: stream
  library: openmpi-4.0
  nodes: 2
  ranks: 2
  factors:
    4: 0.9832
    16: 1.058
    64: 0.9835
    256: 0.9917
    1024: 1.017
    4096: 0.9506
    16384: 1.024
    65536: 1.092
    262144: 0.986
    1048576: 0.9785
    4194304: 0.9793
- collective: allreduce
  library: openmpi-4.0
  nodes: 1
  ranks: 4
  factors:
    4: 0.906
    16: 0.8884
    64: 1.155
    256: 1.132
    1024: 0.9976
    4096: 0.9236
    16384: 1.03
    65536: 0.9078
    262144: 0.9007
    1048576: 1.004
    4194304: 1.214
    16777216: 1.008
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
calibration:
  sources:
  - {log: abci-two-nodes.csv, collective: pingpong, nodes: 2, ranks: 2, part: mpi network, median_error: 0.0%, digest: fa01f83eed4f}
  - {log: abci-two-nodes.csv, collective: stream, nodes: 2, ranks: 2, part: mpi network, median_error: 0.0%, digest: 22ed278869a9}
  - {log: abci-two-nodes.csv, collective: allreduce, nodes: 1, ranks: 4, part: mpi internal, median_error: 0.0%, digest: 2e57fa771ad8}
  intervals:
    libraries.mpi.network.link.eager_limit: 16384 to 65535
    libraries.mpi.network.link.ranges.0.overhead: 0.1496us to 0.1714us
    libraries.mpi.network.link.ranges.0.latency: 0.3833us to 0.4973us
    libraries.mpi.network.link.ranges.0.overhead_per_byte: undetermined
    libraries.mpi.network.link.ranges.0.latency_per_byte: 2.132ns to 3.268ns
    libraries.mpi.network.link.ranges.1.overhead: 0.1386us to 0.1913us
    libraries.mpi.network.link.ranges.1.latency: 1.048us to 1.427us
    libraries.mpi.network.link.ranges.1.overhead_per_byte: 0.06824ns to 0.08395ns
    libraries.mpi.network.link.ranges.1.latency_per_byte: 0.1431ns to 0.2107ns
    libraries.mpi.network.link.ranges.2.latency: 5.649us to 7.294us
    libraries.mpi.network.link.ranges.2.bandwidth: 11.51GB/s to 12.41GB/s
    libraries.mpi.nodes.memory_bandwidth: undetermined
    libraries.mpi.nodes.reduction_rate: undetermined
    libraries.mpi.nodes.cache.speedup: undetermined
    libraries.mpi.nodes.internal.ranges.0.latency: undetermined
    libraries.mpi.nodes.internal.ranges.0.overhead: undetermined
    libraries.mpi.nodes.internal.ranges.0.overhead_per_byte: undetermined
    libraries.mpi.nodes.internal.ranges.1.latency: undetermined
    libraries.mpi.nodes.internal.ranges.1.overhead: undetermined
    libraries.mpi.nodes.internal.ranges.1.overhead_per_byte: undetermined
  measure_next:
  - the ping-pong and the stream again, with more repetitions
  - a large allgather on all the ranks of one node
  - an allreduce and an allgather on one node, up to 64 MiB
  - a ping-pong and a stream inside one node (mpirun -np 2 fabricast-measure)
