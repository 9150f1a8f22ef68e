version: 1
description: Llama 3 with 405 billion parameters
source: >-
  The configuration of meta-llama/llama-models.
hidden: 16384
layers: 126
heads: 128
kv_heads: 8
ffn: 53248
gated: true
bias: false
tied: false
vocabulary: 128256
sequence: 8192
