version: 1
description: CIFAR-10 Quick
source: >-
  The layers of BVLC/caffe, examples/cifar10/cifar10_quick_train_test.prototxt.
samples: 50000
sample_size: 3073 # 3 x 32 x 32 values and a label
layers:
  - {name: conv1, tensors: [32x3x5x5, 32], uses: 1024}
  - {name: conv2, tensors: [32x32x5x5, 32], uses: 256}
  - {name: conv3, tensors: [64x32x5x5, 64], uses: 64}
  - {name: ip1, tensors: [64x1024, 64]}
  - {name: ip2, tensors: [10x64, 10]}
