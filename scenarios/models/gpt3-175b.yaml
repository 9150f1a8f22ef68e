version: 1
description: GPT-3 with 175 billion parameters
source: >-
  Brown et al., "Language Models are Few-Shot Learners", table 2.1.
hidden: 12288
layers: 96
heads: 96
vocabulary: 50257
sequence: 2048
