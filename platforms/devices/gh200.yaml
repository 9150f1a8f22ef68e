version: 1
description: The GPU of a GH200
source: Estimates of the nominal peak figures, without sparsity; fp16 is on tensor cores where there are any.
type: gpu
compute_capability: 90
fp32_tflops: 67
fp16_tflops: 989
fp8_tflops: 1979
multiprocessors: 132
memory: 96GiB
memory_bandwidth: 4000GB/s
link: nvlink4
host: grace
efficiency: 70% # estimate, as is the next
memory_efficiency: 80%
launch: 45us # PyTorch without CUDA graphs; see docs/training.md
