version: 1
description: Open MPI 4.0, with the fixed rules of its tuned component for commutative operations
source: open-mpi/ompi v4.0.7, ompi/mca/coll/tuned/coll_tuned_decision_fixed.c.
preset: openmpi-4.1
rules:
  allreduce:
    - {if: n < 10000, use: recursive-doubling}
    - {if: count > P and n <= P MiB, use: ring}
    - {if: count > P, use: segmented-ring, segment: 1MiB}
    - {use: reduce-bcast}
  bcast:
    - {if: n < 2048 or count <= 1, use: binomial}
    - {if: n < 370728, use: split-binary-tree, segment: 1KiB}
    - {if: P < 1.6134e-6 n + 2.1102, use: pipeline, segment: 128KiB}
    - {if: P < 13, use: split-binary-tree, segment: 8KiB}
    - {if: P < 2.3679e-6 n + 1.1787, use: pipeline, segment: 64KiB}
    - {if: P < 3.2118e-6 n + 8.7936, use: pipeline, segment: 16KiB}
    - {use: pipeline, segment: 8KiB}
  alltoall:
    - {if: P == 2, use: two-ranks}
    - {if: n < 200 and P > 12, use: bruck}
    - {below: {3000: linear}, use: pairwise}
  allgather:
    - {if: P == 2, use: two-ranks}
    - {if: total < 50000 and P == pow2(P), use: recursive-doubling}
    - {if: total < 50000, use: bruck}
    - {if: P % 2 == 0, use: neighbor}
    - {use: ring}
  barrier:
    - {if: P == 2, use: two-ranks}
    - {if: P == pow2(P), use: recursive-doubling}
    - {use: dissemination}
  reduce:
    - {if: P < 8 and n < 512, use: linear}
    - {if: (P < 8 and n < 20480) or n < 2048 or count <= 1, use: binomial}
    - {if: P > 0.6016 n/KiB + 1.3496, use: binomial, segment: 1KiB}
    - {if: P > 0.0410 n/KiB + 9.7128, use: pipeline, segment: 1KiB}
    - {if: P > 0.0422 n/KiB + 1.1614, use: binary, segment: 32KiB}
    - {if: P > 0.0033 n/KiB + 1.6761, use: pipeline, segment: 32KiB}
    - {use: pipeline, segment: 64KiB}
  reduce-scatter:
    - {if: total <= 12KiB or (total <= 256KiB and P == pow2(P)), use: recursive-halving}
    - {if: P >= 0.0012 total + 8, use: recursive-halving}
    - {use: ring}
  gather:
    - {if: n > 92160, use: linear-sync, segment: 32KiB}
    - {if: n > 6000, use: linear-sync, segment: 1KiB}
    - {if: P > 60 or (P > 10 and n < 1024), use: binomial}
    - {use: basic-linear}
  scatter:
    - {if: P > 10 and n < 300, use: binomial}
    - {use: basic-linear}
  allgatherv:
    - {if: P == 2, use: two-ranks}
    - {if: total < 50000, use: bruck}
    - {if: P % 2 == 0, use: neighbor}
    - {use: ring}
  alltoallv:
    - {use: pairwise}
