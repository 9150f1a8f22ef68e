version: 1
description: The Lennard-Jones liquid of LAMMPS's benchmark
source: >-
  The system is that of LAMMPS's bench/in.lj. The times are of Debian 12's LAMMPS on one core of a Xeon,
  with 16,000 atoms on each of two ranks.
density: 0.8442
cutoff: 2.5
skin: 0.3
rebuild: 20
pair_time: 533ns
neighbour_time: 1610ns
other_time: 17ns
pack_time: 0ns
