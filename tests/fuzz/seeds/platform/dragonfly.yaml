nodes: {count: 24, nics: 2, ranks_per_node: 2, device: a100, internal: nvlink3}
network:
  link: {loggp: {L: 2500ns, o: 1500ns, g: 1000ns, G: 6ns, O: 0ns, S: 65535}}
  topology: {kind: dragonfly, leaf_size: 4, switches_per_group: 3, global_links: 2}
  routing: adaptive
library: {preset: openmpi-4.1, rules: {barrier: [{if: P < 4, use: linear}, {use: tree}]}}
