local right, left = (rank + 1) % ranks, (rank - 1) % ranks
compute("1ms")
allreduce("1KiB", {algorithm = "ring"})
bcast(64, 1)
sendrecv(right, left, 100)
