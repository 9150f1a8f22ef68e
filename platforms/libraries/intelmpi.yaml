version: 1
description: Intel MPI, partly known. Allreduce as in the old release 4.1.3, and the rest as in MPICH
source: >-
  Intel publishes no table of its defaults. These are the choices that SimGrid's authors recorded
  for Intel MPI 4.1.3 on Stampede at 16 ranks a node (simgrid/simgrid,
  src/smpi/colls/smpi_intel_mpi_selector.cpp), without their narrow exceptions. Later releases and
  other machines may choose differently.
preset: mpich-4.1
terms:
  # The table for 16 ranks a node serves from 9 on.
  recorded: N > 1 and k > 8
  # A column of the table: up to 32 ranks, 64, 128, 256, 512, and more.
  column: max(ceil(log2(P)) - 5, 0)
  tree_limit: pick(column, 875, 2370, 2291, 2189, 2140, 2153)
  halving_limit: pick(column, 74528, 160654, 434465, 713154, 1235056, 2629855)
rules:
  allreduce:
    - {if: recorded and n <= tree_limit, use: reduce-bcast}
    - {if: recorded and n <= halving_limit, use: rabenseifner}
    - {if: recorded, use: ring}
    - {rules_of: mpich-4.1}
