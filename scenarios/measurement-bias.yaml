version: 1
description: What each way of timing a collective reports, against the true time
# `completion` is the truth: from a common start to the last finish. Time windows on synchronised
# clocks measure just that. A loop lets one call overlap the next, a mean includes the ranks that
# leave early, and a barrier releases the ranks at different times.
platform: edr-64
ranks: 64
ranks_per_node: 1
method: [completion, window, barrier, osu, loop, root-loop]
workload:
  collective: [bcast, reduce, allreduce]
  size: [8, 64KiB]
