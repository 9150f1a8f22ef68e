version: 1
description: LeNet on MNIST
source: >-
  The layers of BVLC/caffe, examples/mnist/lenet_train_test.prototxt.
samples: 60000
sample_size: 785 # 28 x 28 pixels and a label
layers:
  - {name: conv1, tensors: [20x1x5x5, 20], uses: 576}
  - {name: conv2, tensors: [50x20x5x5, 50], uses: 64}
  - {name: ip1, tensors: [500x800, 500]}
  - {name: ip2, tensors: [10x500, 10]}
