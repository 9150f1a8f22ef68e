version: 1
name: abci-curves
description: The platform abci, with measured curves of one and two nodes for the link model primitives
source: >-
  The curves are fitted to OSU 5.7 under Open MPI 4.0.5, from aistabci/abci2.0benchmark (MIT licence, copyright
  2021 AIST), commit f0aa27f2.
extends: abci
primitives:
- collective: pingpong
  nodes: 2
  ranks: 2
  library: mpi
  up_to: 4194304
  lines:
  - {from: 0, time: 0.86247us, per_byte: 1.7365ns}
  - {from: 256, time: 1.4818us, per_byte: 0.34295ns}
  - {from: 16384, time: 3.8519us, per_byte: 0.10566ns}
  - {from: 262144, time: 8.7071us, per_byte: 0.042467ns}
- collective: allreduce
  nodes: 1
  ranks: 4
  library: mpi
  up_to: 33554432
  lines:
  - {from: 4, time: 1.6324us, per_byte: 10.512ns}
  - {from: 128, time: 2.2856us, per_byte: 0.95707ns}
  - {from: 65536, time: 3.2469us, per_byte: 0.72781ns}
  - {from: 4194304, time: 704.28us, per_byte: 0.75289ns}
- collective: bcast
  nodes: 1
  ranks: 4
  library: mpi
  up_to: 33554432
  lines:
  - {from: 1, time: 0.79772us, per_byte: 4.708ns}
  - {from: 128, time: 1.136us, per_byte: 0.74705ns}
  - {from: 524288, time: 1.28us, per_byte: 0.35152ns}
  - {from: 2097152, time: 0us, per_byte: 0.43204ns}
  - {from: 23726567, time: 0us, per_byte: 0.48755ns}
- collective: allreduce
  nodes: 2
  ranks: 8
  library: mpi
  up_to: 33554432
  lines:
  - {from: 4, time: 3.2159us, per_byte: 8.5713ns}
  - {from: 64, time: 3.9779us, per_byte: 1.5934ns}
  - {from: 16384, time: 14.207us, per_byte: 0.84985ns}
  - {from: 23726567, time: 15.705us, per_byte: 0.93944ns}
- collective: bcast
  nodes: 2
  ranks: 8
  library: mpi
  up_to: 33554432
  lines:
  - {from: 1, time: 1.7218us, per_byte: 0ns}
  - {from: 32, time: 1.8396us, per_byte: 4.4705ns}
  - {from: 256, time: 2.452us, per_byte: 0.82422ns}
  - {from: 16384, time: 4.4954us, per_byte: 0.72344ns}
  - {from: 524288, time: 35.416us, per_byte: 0.48049ns}
  - {from: 2965821, time: 30.864us, per_byte: 0.41873ns}
  - {from: 5931642, time: 35.416us, per_byte: 0.48049ns}
