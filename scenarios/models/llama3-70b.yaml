version: 1
description: Llama 3 with 70 billion parameters
source: >-
  The configuration of meta-llama/llama-models.
hidden: 8192
layers: 80
heads: 64
kv_heads: 8
ffn: 28672
gated: true
bias: false
tied: false
vocabulary: 128256
sequence: 8192
