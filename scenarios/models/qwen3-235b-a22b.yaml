version: 1
description: Qwen3 with 128 experts, 8 for each token
source: >-
  The configuration of Qwen/Qwen3-235B-A22B, at a sequence of 4,096 tokens.
hidden: 4096
layers: 94
heads: 64
kv_heads: 4
head_dim: 128
ffn: 1536
gated: true
bias: false
tied: false
experts: 128
top_k: 8
vocabulary: 151936
sequence: 4096
