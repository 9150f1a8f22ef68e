# shellcheck shell=bash
# What the summaries of MPI and of NCCL share.

# Prints the median and the 90th percentile of its input, each multiplied by the argument.
percentiles() {
    sort -g | awk -v scale="$1" '
        function percentile(share,    place, low) {
            place = 1 + share * (NR - 1)
            low = int(place)
            return scale * (value[low] + (place - low) * (value[low + 1] - value[low]))
        }
        { value[NR] = $1 }
        END { if (NR) printf "%.1f %.1f\n", percentile(0.5), percentile(0.9); else print "- -" }'
}

# Prints the percentage of a file's points that lie inside their range, and the median factor of those ranges.
coverage() {
    awk -v file="$1" '$1 == file { print $3, $4; found = 1 } END { if (!found) print "- -" }' coverage.txt
}
