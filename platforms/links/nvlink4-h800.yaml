version: 1
description: NVLink 4, the 8 links of one H800
source: >-
  8 links of 25 GB/s each way, which agree with the 160 GB/s that deepseek-ai/DeepEP gives as their most.
  The rest is as for the H100.
preset: nvlink4
bandwidth: 200GB/s
