version: 1
description: VGG-16, without batch normalisation
source: >-
  The layers of torchvision's vgg16.
samples: 1281167 # ImageNet
sample_size: 110kB # estimate: a JPEG of ImageNet
layers:
  - {name: conv1_1, tensors: [64x3x3x3, 64], uses: 50176}
  - {name: conv1_2, tensors: [64x64x3x3, 64], uses: 50176}
  - {name: conv2_1, tensors: [128x64x3x3, 128], uses: 12544}
  - {name: conv2_2, tensors: [128x128x3x3, 128], uses: 12544}
  - {name: conv3_1, tensors: [256x128x3x3, 256], uses: 3136}
  - {name: conv3_2, tensors: [256x256x3x3, 256], uses: 3136}
  - {name: conv3_3, tensors: [256x256x3x3, 256], uses: 3136}
  - {name: conv4_1, tensors: [512x256x3x3, 512], uses: 784}
  - {name: conv4_2, tensors: [512x512x3x3, 512], uses: 784}
  - {name: conv4_3, tensors: [512x512x3x3, 512], uses: 784}
  - {name: conv5_1, tensors: [512x512x3x3, 512], uses: 196}
  - {name: conv5_2, tensors: [512x512x3x3, 512], uses: 196}
  - {name: conv5_3, tensors: [512x512x3x3, 512], uses: 196}
  - {name: fc6, tensors: [4096x25088, 4096]}
  - {name: fc7, tensors: [4096x4096, 4096]}
  - {name: fc8, tensors: [1000x4096, 1000]}
