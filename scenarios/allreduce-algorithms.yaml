version: 1
description: Which allreduce algorithm wins at which size
platform: edr-64
ranks: 64
workload:
  kind: collective
  collective: allreduce
  algorithm: [ring, recursive-doubling, rabenseifner]
  size: [8, 1KiB, 64KiB, 4MiB, 256MiB]
