version: 1
description: Llama 3 with 8 billion parameters
source: >-
  The configuration of meta-llama/llama-models.
hidden: 4096
layers: 32
heads: 32
kv_heads: 8
ffn: 14336
gated: true
bias: false
tied: false
vocabulary: 128256
sequence: 8192
