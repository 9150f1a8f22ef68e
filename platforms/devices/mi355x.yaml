version: 1
description: MI355X
source: >-
  Dense peaks and memory: stas00/ml-engineering, compute/accelerator/README.md. The fp32 peak is an estimate.
type: gpu
architecture: cdna4
fp32_tflops: 157
fp16_tflops: 2500
fp8_tflops: 5000
multiprocessors: 256
memory: 288GB
memory_bandwidth: 8000GB/s
link: xgmi-mi355x
pcie: pcie5
efficiency: 55% # estimate, as is the next
memory_efficiency: 80%
launch: 45us # PyTorch without CUDA graphs; see docs/training.md
