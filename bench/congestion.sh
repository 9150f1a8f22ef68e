# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# The models of a lossless fabric: against the packet simulator htsim, and against fair shares. Part of bench/run.

# htsim's own tree of two tiers for 32 nodes. Both simulators hash each flow to a path, but not with the same hash.
write_htsim_fabric() {
    cat >htsim.yaml <<END
version: 1
nodes: {count: 32}
network:
  link: {bandwidth: 100Gb/s, latency: 500ns, hop_latency: 833ns, mtu: 4096, packet_overhead: 64}
  topology: {kind: fat-tree, levels: 2, leaf_size: 4}
  routing: ecmp
  flow_control: lossless
END
}

# Reads lines of "FROM TO BYTES", and writes them for both simulators. htsim sends one packet too many for an exact
# multiple of the packet size, so it gets one byte less.
write_messages() {
    awk '
        { flows = flows sprintf("%d->%d id %d start 0 size %d\n", $1, $2, NR, $3 - 1)
          goal[$1] = goal[$1] sprintf("s%d: send %db to %d\n", NR, $3, $2)
          goal[$2] = goal[$2] sprintf("r%d: recv %db from %d\n", NR, $3, $1) }
        END {
            printf "Nodes 32\nConnections %d\n%s", NR, flows >"htsim.cm"
            print "num_ranks 32" >"htsim.goal"
            for (rank = 0; rank < 32; rank++) printf "rank %d {\n%s}\n", rank, goal[rank] >"htsim.goal"
        }'
}

# Arguments: a name, and awk's statements that print the messages.
against_htsim() {
    awk "BEGIN { $2 }" | write_messages
    measure "$HTSIM" -nodes 32 -tiers 2 -tm htsim.cm -strat ecmp_host -paths 1 -mtu 4096 -linkspeed 100000 \
        -queue_type lossless_input -q 1000 -hop_latency 0.5 -end 1000000 -o htsim.log
    if [ "$(grep -c ' finished at ' out)" -lt "$(grep -c ' size ' htsim.cm)" ]; then
        echo "htsim did not finish the messages of '$1'." >&2
        exit 1
    fi
    local model peer=("$seconds" "$megabytes" "$(awk '/ finished at / { last = $6 } END { print last / 1e6 }' out)")
    for model in flow packet; do
        measure_own --platform htsim.yaml --replay htsim.goal --link-model $model
        compare "$1, $model" "${peer[@]}"
    done
}

section_htsim() {
    if [ -z "${HTSIM:-}" ]; then
        printf '\nSet HTSIM to the path of an htsim_roce to compare.\n'
        return
    fi
    write_htsim_fabric
    heading 'Against htsim, a million packets'
    against_htsim 'permutation, 128 MiB' 'for (from = 0; from < 32; from++) print from, (from + 8) % 32, 2 ^ 27'
    against_htsim 'incast and victims, 128 MiB' \
        'for (from = 0; from < 32; from++) print from, from % 4 == 1 ? 0 : (from + 8) % 32, 2 ^ 27'
}

section_lossless() {
    local setting control base_seconds
    printf '\n%-58s %8s %8s %8s\n' 'Pairwise all-to-all of 1 MiB, 1,024 ranks' s MB time
    for setting in network.routing=ecmp placement=random; do
        unset base_seconds
        for control in fair lossless; do
            against_base "$setting, $control" "$fabricast" run "${tree[@]}" --set "$setting" --jobs 1 \
                --set network.flow_control=$control --collective alltoall --algorithm pairwise --ranks 1024 --size 1MiB
        done
    done
}
