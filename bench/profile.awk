# Prints a trace in the form of PyTorch's profiler, with about `events` events: rank 0 of 8 in
# data-parallel training. A step has 2,000 kernels and 20 allreduces of 25 MiB. Each kernel has its
# launch and, as in real traces, two flow events and four of the host's `operators`.
function event(category, name, process, thread, start, duration, arguments) {
    printf "%s{\"ph\": \"X\", \"cat\": \"%s\", \"name\": \"%s\", \"pid\": %d, \"tid\": %d, \"ts\": %.3f, \"dur\": %.3f, \"args\": {%s}}",
        written++ ? ",\n" : "", category, name, process, thread, 4458676524670 + start, duration, arguments
}

function launch(name, stream, start, duration, arguments,    i) {
    correlation++
    for (i = 0; i < operators; i++)
        event("cpu_op", "aten::addmm", 100, 100, host + i, 12 - 2 * i,
            "\"External id\": " written ", \"Input type\": [\"float\", \"float\"], \"Input Dims\": [[4096, 1024], [1024, 4096]]")
    event("cuda_runtime", "cudaLaunchKernel", 100, 100, host + 5, 4, "\"cbid\": 211, \"correlation\": " correlation)
    event("kernel", name, 0, stream, start, duration,
        "\"device\": 0, \"stream\": " stream ", \"correlation\": " correlation ", \"grid\": [108, 1, 1], \"block\": [256, 1, 1]" arguments)
    for (i = 0; operators && i < 2; i++) {
        printf ",\n{\"ph\": \"%s\", \"id\": %d, \"pid\": 0, \"tid\": 7, \"ts\": %.3f, \"cat\": \"ac2g\", \"name\": \"ac2g\"}",
            i ? "f" : "s", correlation, 4458676524670 + start
        written++
    }
    host += 20
}

BEGIN {
    written = correlation = host = 0
    if (operators == "")
        operators = 4
    print "{\"schemaVersion\": 1, \"distributedInfo\": {\"rank\": 0, \"world_size\": 8}, \"traceEvents\": ["
    for (step = 0; written < events; step++) {
        began = host
        gpu = host + 10
        for (kernel = 1; kernel <= 2000; kernel++) {
            duration = 30 + kernel % 41
            launch("void cutlass::Kernel<cutlass_80_tensorop_s1688gemm_128x128_32x3_nn_align4>(Params)", 7, gpu, duration, "")
            gpu += duration + 1
            if (kernel % 100 == 0)
                launch("ncclDevKernel_AllReduce_Sum_f32_RING_LL", 20, gpu, 300,
                    ", \"Collective name\": \"allreduce\", \"In msg nelems\": 6553600, \"dtype\": \"Float\", \"Process Group Name\": \"0\", \"Group size\": 8")
        }
        event("cuda_runtime", "cudaDeviceSynchronize", 100, 100, host, gpu + 305 - host, "\"correlation\": " (++correlation))
        host = gpu + 400
        event("user_annotation", "ProfilerStep#" step, 100, 100, began, host - began, "")
    }
    print "\n]}"
}
