version: 1
description: One GPU of a GB200 superchip, as in an NVL72 rack
source: >-
  Dense peaks and memory: ai-dynamo/aiconfigurator, systems/*.yaml. The fp32 peak is an estimate.
type: gpu
compute_capability: 100
fp32_tflops: 80
fp16_tflops: 2500
fp8_tflops: 5000
multiprocessors: 152
memory: 186GB
memory_bandwidth: 8000GB/s
link: nvlink5
host: grace
efficiency: 70% # estimate, as is the next
memory_efficiency: 80%
launch: 45us # PyTorch without CUDA graphs; see docs/training.md
