version: 1
platform: teaching
ranks: [4, 8]
workload: {collective: allreduce, algorithm: [ring, auto], size: 1KiB..2KiB, group: {size: 2}}
vary: {network.topology.oversubscription: [1, 4]}
variants: [{name: slow, network.link.latency: 20us}, {name: usual}]
