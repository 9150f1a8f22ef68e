version: 1
description: Four stacks for deep learning over Big Data, over IPoIB and RDMA, on CPUs and GPUs (illustrative)
# After the study of Lu et al. No measurement of these stacks is at hand: every cost below is an
# estimate, and none was adjusted to the study's findings. docs/dlobd.md compares the two.
platform: [broadwell-edr, k80-edr]
ranks: [2, 4, 8, 16]
workload:
  kind: training
  batch: 64
  input: {locality: 90%}
  spark: {stage: 5ms, task: 500us}
variants:
  - {name: CaffeOnSpark, exchange: caffeonspark}
  - name: BigDL
    exchange: bigdl
    # The block manager's look-up, and over sockets a copy out of the JVM's heap.
    over_sockets: {overhead: 100us, overhead_per_byte: 0.5ns}
    over_rdma: {overhead: 50us}
  - name: TensorFlowOnSpark
    exchange: tensorflowonspark
    # A remote call for each variable, and over gRPC its serialisation.
    over_sockets: {overhead: 50us, overhead_per_byte: 1ns}
    over_rdma: {overhead: 10us}
  - {name: MMLSpark, exchange: cntk}
vary:
  model: [lenet, cifar10-quick, alexnet, vgg16, googlenet, resnet50]
  network.transport: [ipoib, rdma]
