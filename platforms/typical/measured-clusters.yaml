# Written by 'make validate'; see docs/accuracy.md.
version: 1
description: The costs of MPI on the median measured cluster
source: Fitted to the public measurements that the manifests in validate/accuracy name.
latency_factor: 1.11 # of 6 machines
inline_overhead_factor: 0.811 # of 5 machines
inline_overhead_per_byte: 0.16ns # of 5 machines
inline_latency_per_byte: 1.2ns # of 5 machines
overhead_factor: 1.02 # of 5 machines
eager_added_latency: 453ns # of 6 machines
eager_overhead_per_byte: 0.0684ns # of 5 machines
eager_latency_per_byte: 0.325ns # of 5 machines
rendezvous_added_latency: 942ns # of 5 machines
shm_latency: 236ns # of 4 machines
shm_eager_overhead_per_byte: 0.181ns # of 4 machines
shm_overhead_per_byte: 0.118ns # of 4 machines
memory_bandwidth_per_core: 0.92GB/s # of 6 machines
cached_bandwidth_factor: 1.98 # of 6 machines
busy_overhead: 199ns # of 6 machines
spreads:
  latency_factor: 1.70
  inline_overhead_factor: 1.20
  inline_overhead_per_byte: 3.84
  inline_latency_per_byte: 1.22
  overhead_factor: 1.27
  eager_added_latency: 2.22
  eager_overhead_per_byte: 1.22
  eager_latency_per_byte: 1.29
  rendezvous_added_latency: 2.35
  shm_latency: 2.15
  shm_eager_overhead_per_byte: 2.26
  shm_overhead_per_byte: 2.60
  memory_bandwidth_per_core: 1.48
  cached_bandwidth_factor: 1.24
  busy_overhead: 1.68
