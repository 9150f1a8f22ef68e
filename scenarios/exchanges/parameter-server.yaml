version: 1
description: Parameter servers with partitioned tensors, one for each node of workers, as in BytePS
source: >-
  BytePS's default partition, and the threads of its ZeroMQ transport (BYTEPS_ZMQ_NTHREADS).
pattern: servers
overlap: true
partition: 4096000
threads: 4
