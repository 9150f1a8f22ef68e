version: 1
description: Open MPI 5.0, in which han runs seven collectives by nodes, and tuned chooses as in 4.1
source: >-
  open-mpi/ompi v5.0.10, ompi/mca/coll/han. The fixed rules of tuned are the same file as in v4.1.8.
preset: openmpi-4.1
terms:
  han: 1 # 0 stands for --mca coll ^han
  by_nodes: han and N > 1 and k > 1
  by_equal_nodes: by_nodes and P == N k
rules:
  allreduce: &on_any_nodes
    - {if: by_nodes, use: han}
    - {rules_of: openmpi-4.1}
  barrier: *on_any_nodes
  bcast: &on_equal_nodes
    - {if: by_equal_nodes, use: han}
    - {rules_of: openmpi-4.1}
  reduce: *on_equal_nodes
  allgather: *on_equal_nodes
  gather: *on_equal_nodes
  scatter: *on_equal_nodes
