version: 1
name: leonardo-topology
description: Leonardo's Dragonfly+, with the costs that were fitted on four nodes
source: github.com/glennklockwood/limelead-quartz-content, systems/Leonardo.md
extends: leonardo-fitted.yaml
# A spine's 22 global cables reach 22 other cells, so there are 23 cells. The jobs lie in the first 20.
nodes: {count: 4140}
network:
  topology:
    kind: dragonfly+
    leaf_size: 20 # ten nodes, each with the two ports that leonardo.yaml assumes
    leaves_per_group: 18
    spines_per_group: 18
    global_links: 22
    uplink: hdr
    global_link: hdr
