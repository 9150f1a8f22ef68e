version: 1
description: BERT-Large, with its pre-training heads
source: >-
  The configuration of google-research/bert. The attention's own products are counted for 128 tokens,
  and the decoder, whose weights are the word embedding's, for every token.
sequence: 128
layers:
  - {name: embeddings, tensors: [30522x1024, 512x1024, 2x1024, 1024, 1024], uses: 0}
  - name: encoder
    repeat: 24
    layers:
      - {name: query, tensors: [1024x1024, 1024]}
      - {name: key, tensors: [1024x1024, 1024]}
      - {name: value, tensors: [1024x1024, 1024]}
      - {name: attention, flops: 524288}
      - {name: attention.output, tensors: [1024x1024, 1024, 1024, 1024]}
      - {name: intermediate, tensors: [4096x1024, 4096]}
      - {name: output, tensors: [1024x4096, 1024, 1024, 1024]}
  - {name: pooler, tensors: [1024x1024, 1024], uses: 0}
  - {name: transform, tensors: [1024x1024, 1024, 1024, 1024]}
  - {name: decoder, tensors: [30522], flops: 62509056}
  - {name: next-sentence, tensors: [2x1024, 2], uses: 0}
