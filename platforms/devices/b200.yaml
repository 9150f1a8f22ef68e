version: 1
description: B200 SXM
source: Estimates of the nominal peak figures, without sparsity; fp16 is on tensor cores where there are any.
type: gpu
compute_capability: 100
fp32_tflops: 75
fp16_tflops: 2250
fp8_tflops: 4500
multiprocessors: 148
memory: 180GiB
memory_bandwidth: 7700GB/s
link: nvlink5
pcie: pcie5
efficiency: 70% # estimate, as is the next
memory_efficiency: 80%
launch: 45us # PyTorch without CUDA graphs; see docs/training.md
