version: 1
description: Tesla P100 SXM2
source: Estimates of the nominal peak figures, without sparsity; fp16 is on tensor cores where there are any.
type: gpu
compute_capability: 60
fp32_tflops: 10.6
fp16_tflops: 21.2
multiprocessors: 56
memory: 16GiB
memory_bandwidth: 732GB/s
link: nvlink1
pcie: pcie3
efficiency: 70% # estimate, as are the next two
memory_efficiency: 80%
launch: 10us
