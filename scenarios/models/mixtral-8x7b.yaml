version: 1
description: Mixtral with 8 experts, 2 for each token
source: >-
  The configuration of mistralai/Mixtral-8x7B, at a sequence of 4,096 tokens.
hidden: 4096
layers: 32
heads: 32
kv_heads: 8
ffn: 14336
gated: true
bias: false
tied: false
experts: 8
top_k: 2
vocabulary: 32000
sequence: 4096
