version: 1
description: The same as cntk
source: >-
  Azure/mmlspark starts CNTK with mpirun.
preset: cntk
same_as: cntk
