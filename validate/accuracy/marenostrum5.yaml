version: 1
description: Open MPI's algorithms for seven collectives on 32 nodes of MareNostrum 5, from its allgathers
source: github.com/HLC-Lab/pico, commit 413bc5d0
platform: measured/marenostrum5-ndr/platform.yaml
logs:
  - {file: measured/marenostrum5-ndr/fit.csv, use: fit}
  - {file: measured/marenostrum5-ndr/test.csv, iterations: 3}
