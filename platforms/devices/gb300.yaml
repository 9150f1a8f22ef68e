version: 1
description: One GPU of a GB300 superchip, as in an NVL72 rack
source: >-
  Dense peaks and memory: ai-dynamo/aiconfigurator, systems/*.yaml. The fp32 peak is an estimate.
type: gpu
compute_capability: 103
fp32_tflops: 80
fp16_tflops: 2500
fp8_tflops: 5000
multiprocessors: 152
memory: 284208MiB
memory_bandwidth: 8000GB/s
link: nvlink5
host: grace
efficiency: 70% # estimate, as is the next
memory_efficiency: 80%
launch: 45us # PyTorch without CUDA graphs; see docs/training.md
