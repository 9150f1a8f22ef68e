version: 1
description: B300 SXM
source: >-
  Estimates: the arithmetic of a B200, with the memory of a GB300 less what an HGX board reserves.
type: gpu
compute_capability: 103
fp32_tflops: 75
fp16_tflops: 2250
fp8_tflops: 4500
multiprocessors: 148
memory: 270GiB
memory_bandwidth: 7700GB/s
link: nvlink5
pcie: pcie5
efficiency: 70% # estimate, as is the next
memory_efficiency: 80%
launch: 45us # PyTorch without CUDA graphs; see docs/training.md
