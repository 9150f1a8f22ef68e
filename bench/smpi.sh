# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# The comparisons with SMPI: its replay of a time-independent trace, and a program under smpirun. Part of bench/run.

# The fabric of fat-tree.yaml as one of SimGrid's own clusters, which has no table of routes.
write_smpi_platform() {
    cat >platform.xml <<END
<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="tree" prefix="n" suffix="" radical="0-$(($1 - 1))" speed="1Gf" bw="400Gbps"
           lat="250ns" topology="FAT_TREE" topo_parameters="2;32,$(($1 / 32));1,16;1,1"/>
</platform>
END
    seq -f 'n%.0f' 0 $(($1 - 1)) >hosts
}

# Arguments: a name, the ranks, SMPI's algorithm and trace line, and Fabricast's flags.
# A replay needs no copy of the program for each rank. With those copies, or with guard pages
# between the ranks' stacks, the largest run would pass Linux's limit on memory mappings. With a
# trace file for each rank, it would pass the limit on open files.
against_smpi() {
    local name=$1 ranks=$2 algorithm=$3 action=$4 rank
    shift 4
    write_smpi_platform "$ranks"
    for ((rank = 0; rank < ranks; rank++)); do
        printf '%s\n' "$rank init" "$rank $action" "$rank finalize"
    done >all.trace
    echo all.trace >traces
    measure smpirun -np "$ranks" -platform platform.xml -hostfile hosts -replay traces \
        -no-privatize --cfg=contexts/guard-size:0 \
        "--cfg=smpi/$algorithm" --cfg=smpi/bw-factor:0:1 --cfg=smpi/lat-factor:0:1 \
        --cfg=network/crosstraffic:0 --cfg=network/weight-S:0 --cfg=network/TCP-gamma:0
    local peer=("$seconds" "$megabytes" "$(awk '/Simulation time/ { print $NF }' err)")
    measure_own "${tree[@]}" --set "nodes.count=$ranks" --ranks "$ranks" "$@"
    compare "$name" "${peer[@]}"
}

section_smpi() {
    if ! command -v smpirun >/dev/null; then
        printf '\nsmpirun is not installed, so there is no comparison with SMPI.\n'
        return
    fi
    heading "Against SMPI's replay"
    # Each has the smallest power of two of ranks at which SMPI needs 20 s.
    against_smpi 'ring allreduce, 1,024 ranks, 1 MiB' 1024 allreduce:lr 'allreduce 1048576 0' \
        --collective allreduce --algorithm ring --size 1MiB
    against_smpi 'pairwise all-to-all, 1,024 ranks, 64 KiB' 1024 alltoall:ring 'alltoall 65536 65536' \
        --collective alltoall --algorithm pairwise --size 64KiB
    against_smpi 'recursive doubling, 32,768 ranks, 1 MiB' 32768 allreduce:rdb 'allreduce 1048576 0' \
        --collective allreduce --algorithm recursive-doubling --size 1MiB
}

section_mpirun() {
    if ! command -v smpicc >/dev/null; then
        printf '\nsmpicc is not installed, so no program is run under fabricast mpirun.\n'
        return
    fi
    local base_seconds nodes patterns=(./patterns allreduce 8)
    smpicc -O2 -o patterns "$bench/../tests/mpi/patterns.c"
    write_smpi_platform 4096
    printf '\n%-58s %8s %8s %8s\n' 'A program of 4,096 ranks with one allreduce' s MB time
    against_base "smpirun, on SimGrid's own fat tree of 4,096 hosts" smpirun -platform platform.xml \
        -hostfile hosts --cfg=smpi/allreduce:rdb "${patterns[@]}"
    for nodes in 4096 100000; do
        against_base "fabricast mpirun, on $nodes endpoints" "$fabricast" mpirun "${tree[@]}" \
            --set nodes.count=$nodes --placement random -np 4096 "${patterns[@]}"
    done
    against_base 'the same, recording' sh -c 'rm -rf trace && exec "$@"' - "$fabricast" mpirun \
        "${tree[@]}" --set nodes.count=100000 --placement random -np 4096 --record trace "${patterns[@]}"
    against_base 'the replay of that trace' "$fabricast" run "${tree[@]}" --set nodes.count=100000 \
        --placement random --replay trace
}
