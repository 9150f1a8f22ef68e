version: 1
description: MPI allreduce on 16 nodes of ABCI, over InfiniBand EDR
source: >-
  Measured by the National Institute of Advanced Industrial Science and Technology (AIST) in 2021
  with Open MPI 4.0.5: github.com/aistabci/abci2.0benchmark, commit f0aa27f2, MIT licence.
platform: abci-calibrated
logs:
  - {file: abci-16-nodes.csv, buffers: host}
