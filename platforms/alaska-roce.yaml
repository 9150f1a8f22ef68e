version: 1
name: alaska-roce
description: Two nodes of AlaSKA over RoCE, with measured curves for the link model primitives
source: >-
  The curves are fitted to OSU 5.6.2 under Open MPI 4.0.3, from stackhpc/hpc-tests (Apache-2.0), commit f735aa2f.
  The links are presets.
nodes: {count: 2, ranks_per_node: 32, internal: shm, device: cpu}
network: {link: roce-25}
library: openmpi-4.0
primitives:
- collective: pingpong
  nodes: 2
  ranks: 2
  library: mpi
  up_to: 4194304
  lines:
  - {from: 0, time: 1.3727us, per_byte: 1.6291ns}
  - {from: 256, time: 1.8297us, per_byte: 0.93075ns}
  - {from: 8192, time: 5.2185us, per_byte: 0.3295ns}
- collective: allreduce
  nodes: 2
  ranks: 64
  library: mpi
  up_to: 1048576
  lines:
  - {from: 4, time: 6.0952us, per_byte: 32.574ns}
  - {from: 128, time: 8.5634us, per_byte: 11.168ns}
  - {from: 2897, time: 9.6564us, per_byte: 12.594ns}
  - {from: 5793, time: 120.13us, per_byte: 2.0107ns}
  - {from: 741456, time: 198.22us, per_byte: 3.3179ns}
