# Written by 'make validate'; see docs/accuracy.md.
version: 1
description: The weights of the ranges, by kind of run and by what the platform knows of it
source: Fitted to the public measurements that the manifests in validate/accuracy name.
mpi:
  measured: # 539 points of 6 machines
    faster: {collective: 0.02, latency: 0.07, near_switch: 0.01, network: 0.14, distance_and_network: 0.06, misfit: 0.31}
    slower: {distance: 0.13, latency: 0.04, distance_and_latency: 0.11, near_switch: 0.04, distance_and_network: 0.06}
  calibrated: # 445 points of 6 machines
    faster: {software: 0.25, collective: 0.01, near_switch: 0.03}
    slower: {software: 0.10, collective: 0.19, distance: 0.08, distance_and_latency: 0.17, near_switch: 0.07, network: 0.09}
  presets: # 2733 points of 11 machines
    faster: {software: 0.45, collective: 0.10, one_node: 0.32}
    slower: {software: 0.40, collective: 0.28, distance: 0.01, latency: 0.12, distance_and_latency: 0.03, near_switch: 0.10, network: 0.40, distance_and_network: 0.09, one_node: 0.23}
nccl:
  measured: # 570 points of 7 machines
    faster: {software: 0.17, collective: 0.02, misfit: 0.05}
    slower: {distance: 0.04, distance_and_latency: 0.10, near_switch: 0.31, distance_and_network: 0.18, misfit: 0.06}
  calibrated: # 238 points of 7 machines
    faster: {software: 0.03, collective: 0.10, network: 0.07, misfit: 0.05}
    slower: {software: 0.03, distance: 0.13, near_switch: 0.23, distance_and_network: 0.11, misfit: 0.11}
  presets: # 1965 points of 17 machines
    faster: {software: 0.11, collective: 0.02, latency: 0.03, distance_and_network: 0.03, sockets: 0.16}
    slower: {collective: 0.13, distance: 0.23, latency: 0.37, distance_and_latency: 0.19, near_switch: 0.36, network: 0.28, distance_and_network: 0.02, sockets: 0.15}
training:
  calibrated: # 204 points of 4 machines
    faster: {network: 0.16, distance_and_network: 0.03, sockets: 0.10}
    slower: {software: 0.08, distance: 0.06, network: 0.10, distance_and_network: 0.22, sockets: 0.90}
  presets: # 314 points of 4 machines
    faster: {software: 0.10, distance: 0.01, network: 0.18, distance_and_network: 0.09, one_node: 0.08, sockets: 0.41}
    slower: {software: 0.35, network: 0.58, distance_and_network: 0.32, one_node: 0.09, sockets: 0.37}
md:
  calibrated: # 18 points of 1 machines
    faster: {}
    slower: {distance: 0.20, network: 0.09, distance_and_network: 0.39}
  presets: # 24 points of 1 machines
    faster: {software: 0.09}
    slower: {distance: 0.21, network: 0.05, distance_and_network: 0.16}
