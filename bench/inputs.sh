# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# What ten times the input costs, for each kind of file. Part of bench/run.

# Arguments: a name, a count, an awk program that prints a file of n items, and the arguments of
# fabricast, in which the file is "input".
tenfold() {
    local name=$1 count=$2 program=$3 small
    shift 3
    for n in "$count" $((10 * count)); do
        small=$seconds
        awk -v n="$n" "BEGIN { $program }" >input
        measure "$fabricast" "$@"
    done
    printf '%-44s %10d %8.2f %8.2f %7.1fx\n' "$name" "$count" "$small" "$seconds" "$(ratio "$seconds" "$small")"
}

section_inputs() {
    printf '\n%-44s %10s %8s %8s %8s\n' 'Ten times the input' items s '10x: s' ratio
    seconds=0
    tenfold 'YAML: the nodes of a graph' 10000 'print "network:\n link: edr\n topology:\n  kind: graph\n  switches: s\n  nodes:"
        for (i = 0; i < n; i++) print "  - {name: n" i ", switches: s}"' run --platform input --collective barrier --ranks 2
    tenfold 'YAML: variants' 100 'print "platform: ideal\nranks: 2\nworkload: {collective: barrier}\nvariants:"
        for (i = 0; i < n; i++) print "- {name: v" i ", seed: " i "}"' run input
    tenfold 'GOAL: tags received in reverse' 100000 'print "num_ranks 2\nrank 0 {"; for (i = 0; i < n; i++) print "send 8b to 1 tag " i
        print "}\nrank 1 {"; for (i = n; i-- > 0;) print "recv 8b from " (i % 2 - 1) " tag " i; print "}"' run --platform ideal --replay input
    tenfold 'Trace: requests awaited in reverse' 50000 'for (i = 0; i < n; i++) print "0 isend 1 " i " 8\n1 recv 0 " i " 8"
        for (i = n; i-- > 0;) print "0 wait 0 1 " i' run --platform ideal --replay input
    tenfold 'Host file: lines' 100000 'for (i = 0; i < n; i++) print "node" i' \
        run --platform ideal --set nodes.count=1000000 --ranks 2 --collective barrier --placement input
    tenfold 'Slurm topology: switches' 1500 'for (i = 0; i < n; i++) print "SwitchName=s" i " Nodes=n" i "-[1-8]"
        print "SwitchName=top Switches=s[0-" n - 1 "]"' platform import input
    tenfold 'Log: lines of other output' 300000 'print "# OSU MPI Latency Test v5.7\n8 1.2"
        for (i = 0; i < n; i++) print "another line of the job"' validate --platform ideal input
    tenfold 'CSV: rows, each simulated' 300 'print "collective,nodes,ranks,bytes,time_us"
        for (i = 0; i < n; i++) print "pingpong,2,2," i ",1.5"' validate --platform ideal --verdicts false input
}
