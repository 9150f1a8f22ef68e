version: 1
description: BigDL, with shards pulled through Spark's block manager
source: >-
  BigDL's AllReduceParameter.scala and FP16CompressedTensor.scala, whose format is the upper half of
  an fp32 value.
pattern: pulled
gradient_precision: bf16
threads: 4
