# shellcheck shell=sh
# Prints the median of the numbers on standard input, one a line.
median() {
    sort -g | awk '{ value[NR] = $1 } END { printf "%.10g\n", (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2 }'
}
