version: 1
description: MVAPICH2, partly known. Allreduce as tuned for one machine, and the rest as in MPICH
source: >-
  MVAPICH2's tables for Stampede, for 16 to 512 ranks (simgrid/simgrid v4.1,
  src/smpi/colls/smpi_mvapich2_selector_stampede.hpp). The library has other tables for other
  machines.
preset: mpich-4.1
rules:
  allreduce:
    - {if: "by_nodes and n <= if(P <= 16, 1KiB, 16KiB)", use: leaders}
    - {if: by_nodes, use: rabenseifner}
    - {if: phase and n <= 16KiB, use: recursive-doubling} # among the leaders
    - {rules_of: mpich-4.1}
