-- Allgather by recursive doubling: partners at distance 1, 2, 4, ... swap all that they have.
collective("allgather", {needs = "P == pow2(P)"})

local distance = 1
while distance < ranks do
  local partner = rank ~ distance
  send(partner, blocks(rank - rank % distance, distance))
  recv(partner, blocks(partner - partner % distance, distance))
  wait()
  distance = 2 * distance
end
