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
  measured: # 559 points of 7 machines
    faster: {software: 0.18, distance: 0.02, misfit: 0.07}
    slower: {distance: 0.08, distance_and_latency: 0.03, near_switch: 0.17, distance_and_network: 0.12, misfit: 0.02}
  calibrated: # 249 points of 7 machines
    faster: {software: 0.10, collective: 0.03, misfit: 0.02}
    slower: {software: 0.07, distance: 0.08, near_switch: 0.23, distance_and_network: 0.14, misfit: 0.40}
  presets: # 1965 points of 17 machines
    faster: {software: 0.10, collective: 0.02, latency: 0.03, distance_and_network: 0.03, one_node: 0.02}
    slower: {collective: 0.12, distance: 0.23, latency: 0.38, distance_and_latency: 0.18, near_switch: 0.36, network: 0.25, distance_and_network: 0.11, sockets: 0.11}
training:
  calibrated: # 204 points of 4 machines
    faster: {software: 0.01, distance: 0.01, network: 0.09}
    slower: {software: 0.10, distance: 0.10, network: 0.06, distance_and_network: 0.16, sockets: 0.95}
  presets: # 314 points of 4 machines
    faster: {software: 0.09, distance: 0.02, one_node: 0.09}
    slower: {software: 0.35, network: 0.59, distance_and_network: 0.33, one_node: 0.09, sockets: 0.38}
md:
  calibrated: # 18 points of 1 machines
    faster: {}
    slower: {distance: 0.20, network: 0.09, distance_and_network: 0.39}
  presets: # 24 points of 1 machines
    faster: {software: 0.09}
    slower: {distance: 0.21, network: 0.05, distance_and_network: 0.16}
