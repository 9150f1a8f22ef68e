version: 1
description: MPICH 4.1, with its default rules for commutative operations
source: >-
  pmodels/mpich v4.1.2, maint/tuning/coll/mpir/generic.json; the split by nodes is that of the ch4
  device, maint/tuning/coll/ch4/generic.json.
family: mpi
terms:
  by_nodes: N > 1 and k > 1
rules:
  allreduce:
    - {if: by_nodes, use: leaders}
    - {if: n <= 8 or count < pow2(P), use: recursive-doubling}
    - {use: rabenseifner}
  reduce:
    - {if: by_nodes, use: leaders}
    - {if: n <= 2048 or count < pow2(P), use: binomial}
    - {use: rabenseifner}
  bcast:
    - {if: "by_nodes and (P < 8 or n < if(P == pow2(P), 512KiB, 12288))", use: leaders}
    - {if: P < 8 or n <= 12288, use: binomial}
    - {if: P == pow2(P) and n <= 512KiB, use: scatter-allgather}
    - {use: scatter-allgather-ring}
  allgather: &allgather
    - {if: P == pow2(P) and total < 512KiB, use: recursive-doubling}
    - {if: P != pow2(P) and total < 80KiB, use: bruck}
    - {use: ring}
  allgatherv: *allgather
  alltoall:
    - {if: P >= 8 and n <= 256, use: bruck}
    - {if: n <= 32KiB, use: scattered}
    - {use: pairwise}
  alltoallv:
    - {use: scattered}
  reduce-scatter:
    - {if: total < 512KiB, use: recursive-halving}
    - {use: pairwise}
  barrier:
    - {if: by_nodes, use: hierarchical}
    - {use: dissemination}
  gather:
    - {use: binomial}
  scatter:
    - {use: binomial}
  scan:
    - {use: recursive-doubling}
