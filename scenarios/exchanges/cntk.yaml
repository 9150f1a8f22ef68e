version: 1
description: MMLSpark and CNTK, with an MPI allreduce of each large gradient and one of all the small
source: >-
  microsoft/CNTK: Source/SGDLib/SimpleDistGradAggregator.h and Source/Common/Include/Constants.h.
pattern: allreduce
over_mpi: true
pack: 32KiB
bucket: 0
