version: 1
description: GeForce RTX 2080 Ti
source: Estimates of the nominal peak figures, without sparsity; fp16 is on tensor cores where there are any.
type: gpu
compute_capability: 75
fp32_tflops: 13.4
fp16_tflops: 53.8
multiprocessors: 68
memory: 11GiB
memory_bandwidth: 616GB/s
link: pcie3
efficiency: 70% # estimate, as is the next
memory_efficiency: 80%
launch: 45us # PyTorch without CUDA graphs; see docs/training.md
