version: 1
description: ResNet-101 v1.5
source: >-
  The layers of torchvision's resnet101. Each convolution has the scale and shift of its batch norm.
samples: 1281167 # ImageNet
sample_size: 110kB # estimate: a JPEG of ImageNet
layers:
  - {name: conv1, tensors: [64x3x7x7, 64, 64], uses: 12544}
  - {name: layer1.0.conv1, tensors: [64x64x1x1, 64, 64], uses: 3136}
  - {name: layer1.0.conv2, tensors: [64x64x3x3, 64, 64], uses: 3136}
  - {name: layer1.0.conv3, tensors: [256x64x1x1, 256, 256], uses: 3136}
  - {name: layer1.0.downsample, tensors: [256x64x1x1, 256, 256], uses: 3136}
  - name: layer1
    repeat: 2
    layers:
      - {name: conv1, tensors: [64x256x1x1, 64, 64], uses: 3136}
      - {name: conv2, tensors: [64x64x3x3, 64, 64], uses: 3136}
      - {name: conv3, tensors: [256x64x1x1, 256, 256], uses: 3136}
  - {name: layer2.0.conv1, tensors: [128x256x1x1, 128, 128], uses: 3136}
  - {name: layer2.0.conv2, tensors: [128x128x3x3, 128, 128], uses: 784}
  - {name: layer2.0.conv3, tensors: [512x128x1x1, 512, 512], uses: 784}
  - {name: layer2.0.downsample, tensors: [512x256x1x1, 512, 512], uses: 784}
  - name: layer2
    repeat: 3
    layers:
      - {name: conv1, tensors: [128x512x1x1, 128, 128], uses: 784}
      - {name: conv2, tensors: [128x128x3x3, 128, 128], uses: 784}
      - {name: conv3, tensors: [512x128x1x1, 512, 512], uses: 784}
  - {name: layer3.0.conv1, tensors: [256x512x1x1, 256, 256], uses: 784}
  - {name: layer3.0.conv2, tensors: [256x256x3x3, 256, 256], uses: 196}
  - {name: layer3.0.conv3, tensors: [1024x256x1x1, 1024, 1024], uses: 196}
  - {name: layer3.0.downsample, tensors: [1024x512x1x1, 1024, 1024], uses: 196}
  - name: layer3
    repeat: 22
    layers:
      - {name: conv1, tensors: [256x1024x1x1, 256, 256], uses: 196}
      - {name: conv2, tensors: [256x256x3x3, 256, 256], uses: 196}
      - {name: conv3, tensors: [1024x256x1x1, 1024, 1024], uses: 196}
  - {name: layer4.0.conv1, tensors: [512x1024x1x1, 512, 512], uses: 196}
  - {name: layer4.0.conv2, tensors: [512x512x3x3, 512, 512], uses: 49}
  - {name: layer4.0.conv3, tensors: [2048x512x1x1, 2048, 2048], uses: 49}
  - {name: layer4.0.downsample, tensors: [2048x1024x1x1, 2048, 2048], uses: 49}
  - name: layer4
    repeat: 2
    layers:
      - {name: conv1, tensors: [512x2048x1x1, 512, 512], uses: 49}
      - {name: conv2, tensors: [512x512x3x3, 512, 512], uses: 49}
      - {name: conv3, tensors: [2048x512x1x1, 2048, 2048], uses: 49}
  - {name: fc, tensors: [1000x2048, 1000]}
