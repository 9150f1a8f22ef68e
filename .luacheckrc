-- What docs/programs.md gives a script.
std = "lua54"
read_globals = {"rank", "ranks", "params", "any", "compute", "send", "recv", "isend", "irecv", "sendrecv", "wait",
  "split", "allreduce", "allgather", "alltoall", "bcast", "reduce", "barrier"}
