version: 1
description: MI300X
source: >-
  Dense peaks and memory: stas00/ml-engineering, compute/accelerator/README.md. The fp32 peak is an estimate.
type: gpu
architecture: cdna3
fp32_tflops: 163
fp16_tflops: 1300
fp8_tflops: 2600
multiprocessors: 304
memory: 192GiB
memory_bandwidth: 5300GB/s
link: xgmi
pcie: pcie5
efficiency: 50% # estimate, as is the next
memory_efficiency: 80%
launch: 45us # PyTorch without CUDA graphs; see docs/training.md
