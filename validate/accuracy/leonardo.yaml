version: 1
description: Open MPI's forced algorithms on 32 to 256 nodes of Leonardo, from an allgather on four
source: github.com/HLC-Lab/pico, commit 413bc5d0
platform:
  name: leonardo
  # The fabric is not documented with the data. HDR100 is assumed, of which UCX uses two ports.
  nodes: {count: 256, nics: 2, striping: all, device: cpu}
  network: {link: {preset: hdr, bandwidth: 100Gb/s}}
  library: openmpi-4.1
logs:
  - {file: converted/leonardo/n4-allgather.csv, use: fit}
  - {file: converted/leonardo/n32-allgather.csv}
  - {file: converted/leonardo/n128-allreduce.csv}
  - {file: converted/leonardo/n200-allreduce.csv}
  - {file: converted/leonardo/n256-bcast.csv}
