version: 1
description: TensorFlowOnSpark, with whole variables on parameter servers
source: >-
  yahoo/TensorFlowOnSpark, and TensorFlow's replica_device_setter and SyncReplicasOptimizer. The
  threads are an estimate.
pattern: servers
pulls_first: true
overlap: true
local_sum: false
servers: 1
threads: 4
