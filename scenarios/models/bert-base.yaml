version: 1
description: BERT-Base, with its pre-training heads
source: >-
  The configuration of google-research/bert. The attention's own products are counted for 128 tokens,
  and the decoder, whose weights are the word embedding's, for every token.
sequence: 128
layers:
  - {name: embeddings, tensors: [30522x768, 512x768, 2x768, 768, 768], uses: 0}
  - name: encoder
    repeat: 12
    layers:
      - {name: query, tensors: [768x768, 768]}
      - {name: key, tensors: [768x768, 768]}
      - {name: value, tensors: [768x768, 768]}
      - {name: attention, flops: 393216}
      - {name: attention.output, tensors: [768x768, 768, 768, 768]}
      - {name: intermediate, tensors: [3072x768, 3072]}
      - {name: output, tensors: [768x3072, 768, 768, 768]}
  - {name: pooler, tensors: [768x768, 768], uses: 0}
  - {name: transform, tensors: [768x768, 768, 768, 768]}
  - {name: decoder, tensors: [30522], flops: 46881792}
  - {name: next-sentence, tensors: [2x768, 2], uses: 0}
