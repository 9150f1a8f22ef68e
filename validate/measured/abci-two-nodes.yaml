version: 1
description: A pair of ranks on two nodes of ABCI, and an allreduce on one, to calibrate on
source: >-
  Measured by the National Institute of Advanced Industrial Science and Technology (AIST) in 2021
  with Open MPI 4.0.5: github.com/aistabci/abci2.0benchmark, commit f0aa27f2, MIT licence.
platform: abci
logs:
  - {file: abci-two-nodes.csv, buffers: host}
