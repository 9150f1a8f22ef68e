version: 1
description: LAMMPS's ReaxFF on 8 to 32 Azure ND40rs_v2 machines, from its own breakdown on 4
source: github.com/converged-computing/performance-study, commit 6f3df687
platform:
  name: azure-nd40v2
  nodes: {count: 32, ranks_per_node: 8, internal: shm}
  network: {link: edr}
  library: openmpi-4.1
logs:
  - {file: measured/azure-nd40v2/lammps-reax/lammps-4n-*.out, nodes: 4, use: fit}
  - {file: measured/azure-nd40v2/lammps-reax/lammps-8n-*.out, nodes: 8}
  - {file: measured/azure-nd40v2/lammps-reax/lammps-16n-*.out, nodes: 16}
  - {file: measured/azure-nd40v2/lammps-reax/lammps-32n-*.out, nodes: 32}
