version: 1
description: One of the two GPUs of a Tesla K80
source: Estimates of the nominal peak figures, without sparsity; fp16 is on tensor cores where there are any.
type: gpu
compute_capability: 37
fp32_tflops: 4.37
fp16_tflops: 4.37
multiprocessors: 13
memory: 12GiB
memory_bandwidth: 240GB/s
link: pcie3
efficiency: 70% # estimate, as are the next two
memory_efficiency: 80%
launch: 10us
