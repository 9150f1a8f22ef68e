version: 1
nodes: {ranks_per_node: 2, internal: {preset: shm, latency: 200ns}}
network:
  link: &link {preset: edr, mtu: 2048, ranges: [{from: 8KiB, latency: 2us}]}
  routing: ecmp
  topology:
    kind: graph
    switches: ['leaf[0-1]', spine]
    nodes: [{name: 'a[0-3]', switches: leaf0}, {name: 'b[0-3]', switches: leaf1, link: hdr}]
    links: [{between: ['leaf[0-1]', spine], count: 2, latency: 50ns}]
faults: [{link: [leaf0, spine], cables: 1, speed: 25%}, {rank: 3, slowdown: 2}]
noise: {compute: 5%, interruptions: {every: 1ms, duration: 20us}}
prices: {node: 2500, nic: 150}
