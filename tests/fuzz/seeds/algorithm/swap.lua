collective("alltoall", {needs = "P > 1", idea = "Each block goes straight to its rank."})
for distance = 1, ranks - 1 do
  local to, from = (rank + distance) % ranks, (rank - distance) % ranks
  send(to, parcel(rank, to))
  recv(from, {parcel(from, rank)})
  wait()
end
