version: 1
description: Shared memory between the cores of a node
source: >-
  The eager limit is that of Open MPI 4.1's vader. The rest are estimates for one core copying
  between two processes.
family: memory
bandwidth: 10GB/s # estimate
latency: 100ns # estimate
overhead: 100ns # estimate
overhead_per_byte: 0.1ns # estimate: the cores do the copying
eager_limit: 4KiB
protocol: read
