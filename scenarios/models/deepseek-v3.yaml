version: 1
description: DeepSeek-V3, with latent attention and 256 experts, 8 for each token
source: >-
  The configuration of deepseek-ai/DeepSeek-V3, at a sequence of 4,096 tokens, without its layer
  for multi-token prediction.
hidden: 7168
layers: 61
heads: 128
head_dim: 192
rope_dim: 64
value_dim: 128
q_rank: 1536
kv_rank: 512
ffn: 2048
gated: true
bias: false
tied: false
experts: 256
top_k: 8
shared_experts: 1
expert_groups: 8
top_groups: 4
dense_layers: 3
dense_ffn: 18432
vocabulary: 129280
sequence: 4096
