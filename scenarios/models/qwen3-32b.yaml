version: 1
description: Qwen3 with 32 billion parameters
source: >-
  The configuration of Qwen/Qwen3-32B, at a sequence of 4,096 tokens.
hidden: 5120
layers: 64
heads: 64
kv_heads: 8
head_dim: 128
ffn: 25600
gated: true
bias: false
tied: false
vocabulary: 151936
sequence: 4096
