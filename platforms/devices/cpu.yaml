version: 1
description: One core of a server CPU
source: >-
  Estimates for a core with AVX-512 at 2.5 GHz. The cache's figures are from timing a loop that adds
  float vectors on one core of a 2.8 GHz Xeon: 12 GB/s from 1 to 4 MiB, 10 at 8 MiB, 5.4 from 16 MiB.
type: cpu
fp32_tflops: 0.08
fp16_tflops: 0.08
memory: 4GiB
memory_bandwidth: 12GB/s
copy_overhead: 20ns # estimate: one call of the library's datatype engine
link: shm
cache: {size: 8MiB, speedup: 2.3}
efficiency: 50%
