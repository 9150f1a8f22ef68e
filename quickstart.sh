#!/bin/sh
# Installs what is missing, builds Fabricast in build/, and runs it with these arguments.
# "./quickstart.sh check" runs the tests instead. All but Fabricast's own output goes to stderr.
set -eu

root=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
packages='gcc g++ make autoconf automake pkg-config libsimgrid-dev libboost-dev libgsl-dev
libyaml-dev libglib2.0-dev libjansson-dev libcsv-dev libjs-chart.js liblua5.4-dev libotf2-trace-dev
libyajl-dev zlib1g-dev libprotobuf-c-dev protobuf-c-compiler'

# MPI may have been installed since, and fabricast-measure needs it.
is_configured() {
    [ -f Makefile ] && { grep -q '^MPI_LIBS = .' Makefile || ! pkg-config --exists mpi-c; }
}

build() {
    # shellcheck disable=SC2086 # the list is meant to split
    "$root/build-tools/install-packages" $packages
    log=$root/build/build.log
    mkdir -p "$root/build"
    [ -x "$root/build/fabricast" ] || echo "Building Fabricast in $root/build (about a minute)"
    if ! (
        cd "$root" && { [ -x configure ] || autoreconf --install; } &&
            cd build && { is_configured || ../configure; } &&
            make -j "$(getconf _NPROCESSORS_ONLN)" "$@"
    ) >"$log" 2>&1; then
        tail -n 30 "$log"
        echo "The build failed; $log has all of its output."
        exit 4
    fi
}

# "check" with an argument is Fabricast's own command, which checks an algorithm.
if [ "$*" = check ]; then
    packages="$packages openmpi-bin libopenmpi-dev graphviz lammps python3-jsonschema locales"
    build all fabricast-tests >&2 </dev/null
    exec make --no-print-directory -s -C "$root/build" check
fi
build all >&2 </dev/null
exec "$root/build/fabricast" "$@"
