version: 1
description: GPT-2 with 1.5 billion parameters
source: >-
  The configuration of openai/gpt-2, 1558M.
hidden: 1600
layers: 48
heads: 25
vocabulary: 50257
sequence: 1024
