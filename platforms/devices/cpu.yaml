version: 1
description: One core of a server CPU
source: >-
  All figures are estimates for a core with AVX-512 at 2.5 GHz.
type: cpu
fp32_tflops: 0.08
fp16_tflops: 0.08
memory: 4GiB
memory_bandwidth: 12GB/s
