version: 1
description: The logs of abci-two-nodes, and an allreduce on two full nodes, to calibrate on
source: >-
  Measured by the National Institute of Advanced Industrial Science and Technology (AIST) in 2021
  with Open MPI 4.0.5: github.com/aistabci/abci2.0benchmark, commit f0aa27f2, MIT licence.
platform: abci
logs:
  - {file: abci-two-nodes.csv, buffers: host}
  - {file: abci-full-nodes.csv, buffers: host}
