version: 1
description: NCCL 2.23, which adds PAT
source: >-
  NVIDIA/nccl v2.23.4-1: src/graph/tuning.cc, src/graph/search.cc and src/enqueue.cc. An Intel host
  is assumed. The search for channels is reduced to its outcome on nodes that are wired alike.
family: nccl
# Times are in microseconds and bandwidths in GB/s. docs/libraries.md lists the given terms.
terms:
  generation: (cc >= 80) + (cc >= 90)
  reach: min(N - 1, 2)

  # The channels that the search finds, and the bandwidth of each inside and between nodes.
  speed: 0.97 nic
  one_link: if(cc >= 90, 30, if(cc >= 70, 20, 18))
  split: speed >= 25 and not (cc > 80 and speed < 50 and nics > 4)
  heads: if(N == 1, k, min(k, nics))
  searched:
    nvls: heads
    nvls-tree: heads
    else: min(16, if(N == 1, max(1, floor(internal/one_link + 0.01)), nics (1 + split)))
  inside: if(k > 1, internal/searched, 1e9)
  inter: if(N == 1, inside, min(nics speed/searched, inside))
  intra:
    ring: inter
    nvls: internal/(k + 1)
    nvls-tree: internal/(k + 1)
    else: min(2 inter, inside)

  # What may run.
  has_ll128: cc >= 70 and (nvlink or k == 1)
  has_collnet: 1
  has_nvls: 1
  has_nvls_tree: 1
  has_pat: 1
  pxn: nvlink
  has_protocol: {ll128: has_ll128, else: 1}
  has_algorithm:
    collnet: has_collnet and N > 1
    nvls: has_nvls and k > 2
    nvls-tree: has_nvls_tree and k > 2 and N > 1
    pat: has_pat and k == 1
    else: 1
  released: {collnet: has_collnet, nvls: has_nvls, nvls-tree: has_nvls_tree, pat: has_pat, else: 1}

  # NCCL's own estimate of the time, by which it chooses.
  base: {ring: {ll: 6.6, ll128: 14, simple: 8.4}, tree: {ll: 6.8, ll128: 14, simple: 8.4}, else: 0}
  nvlink_hop:
    ring: {ll: 0.6, ll128: 1.9, simple: 3.4}
    tree: {ll: 0.6, ll128: 1.25, simple: 4}
    collnet: 2.8
    nvls: 25
    nvls-tree: 25
    else: 0
  pcie_hop:
    ring: {ll: 1, ll128: 2.5, simple: 5.7}
    tree: {ll: 1, ll128: 1.9, simple: 4}
    collnet: 2.8
    else: 0
  tree_network_hop: {ll: 5, ll128: 8.5, simple: 14}
  ring_network_hop: {ll: 2.7, ll128: 4, simple: 14}
  network_hop:
    ring: if(k == 1, tree_network_hop, ring_network_hop)
    collnet: 30
    nvls: 18
    nvls-tree: 14
    else: tree_network_hop
  plain_hop: if(nvlink, nvlink_hop, pcie_hop)
  posting: {simple: 3, else: 1}
  hop: {ring: 'if(N > 1, max(plain_hop, posting), plain_hop)', else: plain_hop}
  passes: {allreduce: 2, else: 1}
  levels: floor(log2(N))
  on_plateau: total >= 64 most_channels P
  plateau_factor: if(cc < 80, 1.9, 1.4)
  plateau: {simple: {allreduce: 'if(N > 1 and on_plateau, plateau_factor, 1)', else: 1}, else: 1}
  rooted_latency: base + if(N == 1, plain_hop, P ring_network_hop)
  latency:
    ring:
      bcast: rooted_latency
      reduce: rooted_latency
      else: plateau (base + passes (if(N == 1, P - 1, P - N) hop + (N - 1) network_hop))
    tree: base + 2((floor(P/N) - 1) hop + levels network_hop)
    collnet: base + 2(floor(P/N) - 1) hop + network_hop
    nvls: base + hop + (N > 1) network_hop
    nvls-tree: base + hop + 2 levels network_hop
    pat: 8 + levels network_hop/3.5 + 2.8 P

  ll_limit: pick(reach, pick(generation, 39, 87.7, 141), 39, 20.4)
  ring_ll_share: 0.5
  ring_ll128_share: 0.92
  ring_ll128_limit: pick(generation, 20, 20, 36.7)
  tree_limit: >-
    pick(generation, pick(reach, 26.5, 18.5, 10), pick(reach, 24, 23.6, 17.8),
    pick(reach, 38.7, 41.4, 36))
  tree_ll_share: 1/3.8
  tree_ll128_share: if(N == 1, 7/9, 120/128)
  tree_ll128_limit: pick(generation, 20, 20, pick(reach, 36.7, 36.7, 29))
  found: searched if(N <= 2, intra, inter)
  tree_found: min(0.92 found, searched tree_limit)
  ring_steps: {allreduce: 2(P - 1), bcast: P, reduce: P, else: P - 1}
  nvls_share: 5/6
  nvls_tree_share: 5/6
  bandwidth:
    ring:
      ll: min(ring_ll_share found, ll_limit) P/ring_steps
      ll128: min(ring_ll128_share found, searched ring_ll128_limit) P/ring_steps
      simple: found P/ring_steps
    tree:
      ll: min(tree_ll_share tree_found, ll_limit)/2
      ll128: min(tree_ll128_share tree_found, searched tree_ll128_limit)/2
      simple: tree_found/2
    collnet: searched intra/2
    nvls: nvls_share heads min(intra, inter)
    nvls-tree: nvls_tree_share heads min(intra, if(N <= 2, inter, inter/2))
    pat: 0.85 searched inter
  # Tenths of a tree's bandwidth that NCCL expects at 32 B, 64 B, 128 B, ...
  octave: floor(log2(max(total, 1))) - 5
  tree_tenths:
    ll: pick(octave, 10, 10,10,10,10,9,8,7,7,7,7,6,5,4,4,5,6,7,8,9,10)
    ll128: pick(octave, 10, 10,10,10,10,10,9,8,8,8,7,6,6,6,6,6,6,8,9,9,9,9,10)
    simple: pick(octave, 10, 9,9,9,9,9,9,9,8,7,6,6,5,5,5,5,6,7,8,7,7,8,9,9,10)
  correction: {tree: tree_tenths/10, else: 1}
  time: {p2p: 0, else: latency + total/(1000 correction bandwidth)}

  # How the data is divided. A channel is dropped unless each has enough for its threads.
  most_channels: min(32, 2 searched)
  ll_threshold: {ring: 512 * 8 P, else: 512 * 8}
  threshold: {ll: ll_threshold, ll128: 640 * 8, simple: 512 * 64}
  channels:
    p2p: 1
    nvls: heads
    nvls-tree: 2 heads
    else: max(1, min(most_channels, floor(total/threshold)))
  each: total/channels
  depth: k - 1 + levels
  ll128_steps: (1 + levels + 0.1 k)/k
  simple_tree_chunk: 512KiB
  # Sixteen thread blocks serve each head of NVLS, and their chunks count as one.
  chunk:
    ring:
      ll: 32KiB
      ll128: 576000
      simple: {bcast: 512KiB, reduce: 512KiB, else: 2MiB}
    tree:
      ll: 32KiB
      ll128: halve(halve(576000, each/(64 ll128_steps), 128KiB), each/(16 ll128_steps), 32KiB)
      simple: simple_tree_chunk
    collnet: halve(halve(halve(256KiB, each/(64 k), 128KiB), each/(8 k), 64KiB), each/k, 32KiB)
    nvls: halve(halve(halve(2MiB, each/64, 1MiB), each/8, 512KiB), each/2, 256KiB)
    nvls-tree: halve(halve(if(N >= 4, 512KiB, 1MiB), each/4, 512KiB), each, 256KiB)
    else: 0
  slices: {ring: {simple: {bcast: 1, reduce: 1, else: 2}, else: 1}, else: 1}
  slots: 8/slices
  # Flags travel with the data, so inside a node a chunk is passed on while it still arrives.
  cut_through: {simple: 0, else: 1}
  payload_share: {ll: 4/8, ll128: 120/128, simple: 1}

  # What the simulation charges unless the platform's `nccl` says otherwise. These are estimates:
  # the figures of this release, which separate the causes best, for every release. A hop between
  # nodes leaves out 1 us for the link, whose own latency is added.
  launch:
    ring: {ll: 6.6, ll128: 14, simple: 8.4}
    tree: {ll: 6.8, ll128: 14, simple: 8.4}
    nvls: 21
    nvls-tree: 21
    else: 8
  own_hop:
    ring:
      ll: if(nvlink, 0.6, 1)
      ll128: if(nvlink, 1.9, 2.5)
      simple: if(nvlink, 3.4, 5.7)
    tree: {ll: 'if(nvlink, 0.6, 1)', ll128: 'if(nvlink, 1.25, 1.9)', simple: 4}
    collnet: 2.8
    nvls: 1
    nvls-tree: 1
    else: 3.4
  internal_latency: {ring: 'if(N > 1, max(own_hop, posting), own_hop)', else: own_hop}
  network_latency:
    ring: {ll: 'if(k == 1, 4, 1.7)', ll128: 'if(k == 1, 7.5, 3)', simple: 13}
    tree: {ll: 4, ll128: 7.5, simple: 13}
    collnet: 29
    nvls: 17
    nvls-tree: 13
    else: 7
  # The most that one channel's thread block moves; the links limit the rest.
  channel_bandwidth:
    ring:
      ll: ll_limit/most_channels
      ll128: searched ring_ll128_limit/most_channels
      simple: 1e9
    tree: bandwidth/most_channels
    nvls: 5/6 intra
    nvls-tree: 5/6 intra/2
    else: 1e9
