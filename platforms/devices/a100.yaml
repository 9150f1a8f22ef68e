version: 1
description: A100 SXM4 80 GB
source: Estimates of the nominal peak figures, without sparsity; fp16 is on tensor cores where there are any.
type: gpu
compute_capability: 80
fp32_tflops: 19.5
fp16_tflops: 312
multiprocessors: 108
memory: 80GiB
memory_bandwidth: 2039GB/s
link: nvlink3
pcie: pcie4
efficiency: 70% # estimate, as is the next
memory_efficiency: 80%
launch: 45us # PyTorch without CUDA graphs; see docs/training.md
