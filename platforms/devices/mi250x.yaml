version: 1
description: One of the two dies of an MI250X, which is one rank
source: >-
  Estimates: half of the package's nominal peak figures.
type: gpu
architecture: cdna2
fp32_tflops: 24
fp16_tflops: 191
multiprocessors: 110
memory: 64GiB
memory_bandwidth: 1600GB/s
link: xgmi-mi250x
host: amd
pcie: pcie4
efficiency: 60% # estimate, as is the next
memory_efficiency: 80%
launch: 45us # PyTorch without CUDA graphs; see docs/training.md
