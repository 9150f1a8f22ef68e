version: 1
description: Caffe's AlexNet, with grouped convolutions
source: >-
  The layers of BVLC/caffe, models/bvlc_alexnet/deploy.prototxt.
samples: 1281167 # ImageNet
sample_size: 110kB # estimate: a JPEG of ImageNet
layers:
  - {name: conv1, tensors: [96x3x11x11, 96], uses: 3025}
  - {name: conv2, tensors: [256x48x5x5, 256], uses: 729}
  - {name: conv3, tensors: [384x256x3x3, 384], uses: 169}
  - {name: conv4, tensors: [384x192x3x3, 384], uses: 169}
  - {name: conv5, tensors: [256x192x3x3, 256], uses: 169}
  - {name: fc6, tensors: [4096x9216, 4096]}
  - {name: fc7, tensors: [4096x4096, 4096]}
  - {name: fc8, tensors: [1000x4096, 1000]}
