# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# The largest questions that Fabricast is meant to answer, each beside its target. Part of bench/run.

# Arguments: a name, the target, and those of "fabricast run".
against_target() {
    local name=$1 target=$2
    shift 2
    measure_own "$@"
    printf '%-58s %8.1f %8.0f   %s\n' "$name" "$seconds" "$megabytes" "$target"
}

section_scale() {
    printf '\n%-58s %8s %8s   %s\n' 'At scale' s MB target
    local gpus=(--platform h100-ndr --set 'network.topology={kind: fat-tree, radix: 64, rails: true}')
    local most_gpus=(--platform h100-ndr --set 'network.topology={kind: fat-tree, radix: 128, rails: true}'
        --set nodes.count=16384)
    local llama=(--model llama3-405b --set tensor_parallel=8 --set pipeline_parallel=16 --set interleave=8
        --set zero=1 --set sequence_parallel=true)
    against_target 'NCCL allreduce of 1 GiB, 32,768 GPUs' '5 s' "${gpus[@]}" --set nodes.count=4096 \
        --collective allreduce --size 1GiB
    against_target 'NCCL allreduce of 1 GiB, 131,072 GPUs' '30 s, 2 GB' "${most_gpus[@]}" \
        --collective allreduce --size 1GiB
    against_target 'NCCL all-to-all of 1 GiB in all, 4,096 GPUs, ECMP' '30 s, 1 GB' --platform h100-ndr \
        --set nodes.count=512 --set network.routing=ecmp --collective alltoall --total-size 1GiB
    against_target 'MPI all-to-all, 2,048 ranks, 8 B to 64 MiB' '60 s, 2 GB' --platform hdr-256 --ranks 2048 \
        --collective alltoall
    local hashed=(--set nodes.count=2048 --set global_batch=2048 --set network.routing=ecmp --set network.connections=16)
    against_target 'Llama 3 405B, 16,384 GPUs, ECMP with 16 connections' '30 s' "${gpus[@]}" "${llama[@]}" "${hashed[@]}"
    against_target 'The same on two levels of switches' '30 s' --platform h100-ndr "${llama[@]}" "${hashed[@]}"
    against_target 'Llama 3 405B, 131,072 GPUs, adaptive' '60 s, 4 GB' "${most_gpus[@]}" "${llama[@]}" \
        --set global_batch=16384 --set network.routing=adaptive
}
