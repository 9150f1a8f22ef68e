#!/bin/sh
#SBATCH --job-name=fabricast
#SBATCH --ntasks=16
#SBATCH --cpus-per-task=1
#SBATCH --time=01:00:00
# Usage: sbatch study.sbatch run|explain|plan SCENARIO [FLAGS]
# Each task puts its share of the runs into a store that all the nodes see, and the last line
# gathers them. If the job runs out of time, submit it again: it goes on from the store.
# Both lines have --report, since a page needs runs that have recorded more.
set -eu
srun fabricast "$@" --store study.store --report study.html --shard auto
fabricast "$@" --store study.store --report study.html
