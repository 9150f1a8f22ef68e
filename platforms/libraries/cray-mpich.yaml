version: 1
description: Cray MPICH, partly known. Allreduce, bcast and alltoallv as in 8.1, and the rest as in MPICH
source: >-
  One public MPICH_ENV_DISPLAY listing of release 8.1.17 on Crusher. It is not verified that its
  values are the defaults, and their meanings are inferred from the variables' names.
preset: mpich-4.1
rules:
  allreduce:
    - {if: by_nodes and n > 256KiB, use: rabenseifner} # MPICH_ALLREDUCE_MAX_SMP_SIZE
    - {rules_of: mpich-4.1}
  bcast: # MPICH_BCAST_ONLY_TREE, MPICH_BCAST_INTERNODE_RADIX and MPICH_BCAST_INTRANODE_RADIX
    - {if: by_nodes, use: leaders}
    - {use: knomial, radix: 4}
  alltoallv:
    - {use: scattered, window: 8} # MPICH_ALLTOALLV_THROTTLE
