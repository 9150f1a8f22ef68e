# Written by 'make validate'; see docs/accuracy.md.
version: 1
description: The costs of MPI and NCCL on the median measured cluster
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
busy_overhead: 240ns # of 4 machines
nccl:
  launch:
    ll:
      ring: {volta: 5.53us, ampere: 7.9us, hopper: 5.2us, blackwell: 7.94us, cdna2: 27.1us, cdna3: 7.67us, cdna4: 7.67us}
      tree: {volta: 5.7us, ampere: 8.14us, hopper: 5.36us, blackwell: 8.18us, cdna2: 27.9us, cdna3: 7.91us, cdna4: 7.91us}
    ll128:
      ring: {volta: 28.5us, ampere: 19.6us, hopper: 13.5us, blackwell: 19.6us, cdna2: 19.6us, cdna3: 19.6us, cdna4: 19.6us}
      tree: {volta: 28.5us, ampere: 19.6us, hopper: 13.5us, blackwell: 19.6us, cdna2: 19.6us, cdna3: 19.6us, cdna4: 19.6us}
    simple:
      ring: {volta: 20.4us, ampere: 24.9us, hopper: 16.1us, blackwell: 8.39us, cdna2: 12.4us, cdna3: 14.3us, cdna4: 8.4us}
      tree: {volta: 20.4us, ampere: 24.9us, hopper: 16.1us, blackwell: 8.39us, cdna2: 12.4us, cdna3: 14.3us, cdna4: 8.4us}
      p2p: {volta: 6.71us, ampere: 9.39us, hopper: 6.22us, blackwell: 8us, cdna2: 25.8us, cdna3: 8us, cdna4: 8us}
      nvls: {volta: 27.8us, ampere: 27.8us, hopper: 19us, blackwell: 40.6us, cdna2: 27.8us, cdna3: 27.8us, cdna4: 27.8us}
  internal_latency:
    ll:
      ring: {volta: 0.503us, ampere: 0.993us, hopper: 0.667us, blackwell: 1.31us, cdna2: 2.46us, cdna3: 0.993us, cdna4: 0.993us}
      tree: {volta: 0.503us, ampere: 0.993us, hopper: 0.667us, blackwell: 1.31us, cdna2: 2.46us, cdna3: 0.993us, cdna4: 0.993us}
    ll128:
      ring: {volta: 3.86us, ampere: 2.66us, hopper: 1.83us, blackwell: 2.66us, cdna2: 2.66us, cdna3: 2.66us, cdna4: 2.66us}
      tree: {volta: 2.54us, ampere: 1.75us, hopper: 1.2us, blackwell: 1.75us, cdna2: 1.75us, cdna3: 1.75us, cdna4: 1.75us}
    simple:
      ring: {volta: 8.27us, ampere: 6.78us, hopper: 5.78us, blackwell: 10.9us, cdna2: 5.01us, cdna3: 6.78us, cdna4: 3.4us}
      tree: {volta: 9.73us, ampere: 7.98us, hopper: 6.8us, blackwell: 12.8us, cdna2: 5.9us, cdna3: 7.98us, cdna4: 4us}
      p2p: {volta: 2.85us, ampere: 3.43us, hopper: 3.03us, blackwell: 2.96us, cdna2: 3.08us, cdna3: 3.21us, cdna4: 3.4us}
  channel_bandwidth:
    ll:
      ring: {volta: 1.92GB/s, ampere: 3.46GB/s, hopper: 5.85GB/s, blackwell: 7.5GB/s, cdna2: 2.92GB/s, cdna3: 2.92GB/s, cdna4: 2.92GB/s}
      tree: {volta: 1.92GB/s, ampere: 3.46GB/s, hopper: 5.85GB/s, blackwell: 7.5GB/s, cdna2: 2.92GB/s, cdna3: 2.92GB/s, cdna4: 2.92GB/s}
    simple:
      p2p: {volta: 11.2GB/s, ampere: 11.2GB/s, hopper: 19.9GB/s, blackwell: 22.3GB/s, cdna2: 11.2GB/s, cdna3: 11.2GB/s, cdna4: 11.2GB/s}
  internal_efficiency:
    ll:
      ring: {volta: 22.7%, ampere: 100%, hopper: 92%, blackwell: 98.5%, cdna2: 98.5%, cdna3: 98.5%, cdna4: 98.5%}
      tree: {volta: 22.7%, ampere: 100%, hopper: 92%, blackwell: 98.5%, cdna2: 98.5%, cdna3: 98.5%, cdna4: 98.5%}
    ll128:
      ring: {volta: 86%, ampere: 67.9%, hopper: 92.7%, blackwell: 86%, cdna2: 86%, cdna3: 86%, cdna4: 86%}
      tree: {volta: 86%, ampere: 67.9%, hopper: 92.7%, blackwell: 86%, cdna2: 86%, cdna3: 86%, cdna4: 86%}
    simple:
      ring: {volta: 100%, ampere: 86.4%, hopper: 96.1%, blackwell: 94.5%, cdna2: 96.1%, cdna3: 96.1%, cdna4: 100%}
      tree: {volta: 100%, ampere: 86.4%, hopper: 96.1%, blackwell: 94.5%, cdna2: 96.1%, cdna3: 96.1%, cdna4: 100%}
      p2p: {volta: 84.2%, ampere: 77.7%, hopper: 87.4%, blackwell: 84.7%, cdna2: 62.7%, cdna3: 84.2%, cdna4: 90%}
      nvls: {volta: 88.2%, ampere: 88.2%, hopper: 75%, blackwell: 65.3%, cdna2: 88.2%, cdna3: 88.2%, cdna4: 88.2%}
  copy_bandwidth:
    ll:
      ring: {volta: 4.28GB/s, ampere: 2.06GB/s, hopper: 7.75GB/s, blackwell: 9.08GB/s, cdna2: 4.28GB/s, cdna3: 4.28GB/s, cdna4: 4.28GB/s}
      tree: {volta: 2.14GB/s, ampere: 1.03GB/s, hopper: 3.86GB/s, blackwell: 4.54GB/s, cdna2: 2.14GB/s, cdna3: 2.14GB/s, cdna4: 2.14GB/s}
    simple:
      ring: {volta: 19.4GB/s, ampere: 28.2GB/s, hopper: 33.1GB/s, blackwell: 38.7GB/s, cdna2: 19.4GB/s, cdna3: 19.4GB/s, cdna4: 19.4GB/s}
      tree: {volta: 9.72GB/s, ampere: 14.1GB/s, hopper: 16.5GB/s, blackwell: 19.3GB/s, cdna2: 9.72GB/s, cdna3: 9.72GB/s, cdna4: 9.72GB/s}
      p2p: {volta: 12.3GB/s, ampere: 14.3GB/s, hopper: 20.9GB/s, blackwell: 27GB/s, cdna2: 4.04GB/s, cdna3: 12.3GB/s, cdna4: 12.3GB/s}
  network_latency:
    ll:
      tree: {libfabric: 4us}
  network_channel_bandwidth:
    ll:
      ring: {verbs: 2.68GB/s, libfabric: 2.51GB/s}
      tree: {libfabric: 0.598GB/s, sockets: 1.49GB/s}
    simple:
      p2p: {verbs: 12.3GB/s}
  network_efficiency:
    simple:
      ring: {verbs: 98.2%, libfabric: 86.9%}
      tree: {verbs: 93.8%, libfabric: 96.5%}
      p2p: {verbs: 97.9%, libfabric: 72.4%}
  message_overhead:
    simple:
      p2p: {libfabric: 3us, sockets: 4.68us}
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
  cached_bandwidth_factor: 1.23
  busy_overhead: 1.84
  launch: 1.65
  internal_latency: 1.50
  channel_bandwidth: 1.30
  internal_efficiency: 1.35
  copy_bandwidth: 1.49
  network_latency: 5.17
  network_channel_bandwidth: 1.56
  network_efficiency: 1.35
  message_overhead: 1.90
