-- Ring allreduce. Every rank runs this file; the vector has one block for each rank.
collective "allreduce"

local right, left = (rank + 1) % ranks, (rank - 1) % ranks

-- Each block goes round the ring, and collects its sum.
for step = 0, ranks - 2 do
  send(right, (rank - step) % ranks)
  recv_add(left, (rank - step - 1) % ranks)
  wait()
end

-- Each finished block goes round once more, to reach everyone.
for step = 0, ranks - 2 do
  send(right, (rank + 1 - step) % ranks)
  recv(left, (rank - step) % ranks)
  wait()
end
