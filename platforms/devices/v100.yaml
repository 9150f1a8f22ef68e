version: 1
description: Tesla V100 SXM2
source: Estimates of the nominal peak figures, without sparsity; fp16 is on tensor cores where there are any.
type: gpu
compute_capability: 70
fp32_tflops: 15.7
fp16_tflops: 125
multiprocessors: 80
memory: 16GiB
memory_bandwidth: 900GB/s
link: nvlink2
pcie: pcie3
efficiency: 70% # estimate, as is the next
memory_efficiency: 80%
launch: 45us # PyTorch without CUDA graphs; see docs/training.md
