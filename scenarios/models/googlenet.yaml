version: 1
description: GoogLeNet, without its auxiliary heads
source: >-
  The layers of BVLC/caffe, models/bvlc_googlenet.
samples: 1281167 # ImageNet
sample_size: 110kB # estimate: a JPEG of ImageNet
layers:
  - {name: conv1, tensors: [64x3x7x7, 64], uses: 12544}
  - {name: conv2_reduce, tensors: [64x64x1x1, 64], uses: 3136}
  - {name: conv2, tensors: [192x64x3x3, 192], uses: 3136}
  - {name: 3a/1x1, tensors: [64x192x1x1, 64], uses: 784}
  - {name: 3a/3x3_reduce, tensors: [96x192x1x1, 96], uses: 784}
  - {name: 3a/3x3, tensors: [128x96x3x3, 128], uses: 784}
  - {name: 3a/5x5_reduce, tensors: [16x192x1x1, 16], uses: 784}
  - {name: 3a/5x5, tensors: [32x16x5x5, 32], uses: 784}
  - {name: 3a/pool_proj, tensors: [32x192x1x1, 32], uses: 784}
  - {name: 3b/1x1, tensors: [128x256x1x1, 128], uses: 784}
  - {name: 3b/3x3_reduce, tensors: [128x256x1x1, 128], uses: 784}
  - {name: 3b/3x3, tensors: [192x128x3x3, 192], uses: 784}
  - {name: 3b/5x5_reduce, tensors: [32x256x1x1, 32], uses: 784}
  - {name: 3b/5x5, tensors: [96x32x5x5, 96], uses: 784}
  - {name: 3b/pool_proj, tensors: [64x256x1x1, 64], uses: 784}
  - {name: 4a/1x1, tensors: [192x480x1x1, 192], uses: 196}
  - {name: 4a/3x3_reduce, tensors: [96x480x1x1, 96], uses: 196}
  - {name: 4a/3x3, tensors: [208x96x3x3, 208], uses: 196}
  - {name: 4a/5x5_reduce, tensors: [16x480x1x1, 16], uses: 196}
  - {name: 4a/5x5, tensors: [48x16x5x5, 48], uses: 196}
  - {name: 4a/pool_proj, tensors: [64x480x1x1, 64], uses: 196}
  - {name: 4b/1x1, tensors: [160x512x1x1, 160], uses: 196}
  - {name: 4b/3x3_reduce, tensors: [112x512x1x1, 112], uses: 196}
  - {name: 4b/3x3, tensors: [224x112x3x3, 224], uses: 196}
  - {name: 4b/5x5_reduce, tensors: [24x512x1x1, 24], uses: 196}
  - {name: 4b/5x5, tensors: [64x24x5x5, 64], uses: 196}
  - {name: 4b/pool_proj, tensors: [64x512x1x1, 64], uses: 196}
  - {name: 4c/1x1, tensors: [128x512x1x1, 128], uses: 196}
  - {name: 4c/3x3_reduce, tensors: [128x512x1x1, 128], uses: 196}
  - {name: 4c/3x3, tensors: [256x128x3x3, 256], uses: 196}
  - {name: 4c/5x5_reduce, tensors: [24x512x1x1, 24], uses: 196}
  - {name: 4c/5x5, tensors: [64x24x5x5, 64], uses: 196}
  - {name: 4c/pool_proj, tensors: [64x512x1x1, 64], uses: 196}
  - {name: 4d/1x1, tensors: [112x512x1x1, 112], uses: 196}
  - {name: 4d/3x3_reduce, tensors: [144x512x1x1, 144], uses: 196}
  - {name: 4d/3x3, tensors: [288x144x3x3, 288], uses: 196}
  - {name: 4d/5x5_reduce, tensors: [32x512x1x1, 32], uses: 196}
  - {name: 4d/5x5, tensors: [64x32x5x5, 64], uses: 196}
  - {name: 4d/pool_proj, tensors: [64x512x1x1, 64], uses: 196}
  - {name: 4e/1x1, tensors: [256x528x1x1, 256], uses: 196}
  - {name: 4e/3x3_reduce, tensors: [160x528x1x1, 160], uses: 196}
  - {name: 4e/3x3, tensors: [320x160x3x3, 320], uses: 196}
  - {name: 4e/5x5_reduce, tensors: [32x528x1x1, 32], uses: 196}
  - {name: 4e/5x5, tensors: [128x32x5x5, 128], uses: 196}
  - {name: 4e/pool_proj, tensors: [128x528x1x1, 128], uses: 196}
  - {name: 5a/1x1, tensors: [256x832x1x1, 256], uses: 49}
  - {name: 5a/3x3_reduce, tensors: [160x832x1x1, 160], uses: 49}
  - {name: 5a/3x3, tensors: [320x160x3x3, 320], uses: 49}
  - {name: 5a/5x5_reduce, tensors: [32x832x1x1, 32], uses: 49}
  - {name: 5a/5x5, tensors: [128x32x5x5, 128], uses: 49}
  - {name: 5a/pool_proj, tensors: [128x832x1x1, 128], uses: 49}
  - {name: 5b/1x1, tensors: [384x832x1x1, 384], uses: 49}
  - {name: 5b/3x3_reduce, tensors: [192x832x1x1, 192], uses: 49}
  - {name: 5b/3x3, tensors: [384x192x3x3, 384], uses: 49}
  - {name: 5b/5x5_reduce, tensors: [48x832x1x1, 48], uses: 49}
  - {name: 5b/5x5, tensors: [128x48x5x5, 128], uses: 49}
  - {name: 5b/pool_proj, tensors: [128x832x1x1, 128], uses: 49}
  - {name: classifier, tensors: [1000x1024, 1000]}
