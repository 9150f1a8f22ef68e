-- A Jacobi sweep over an n x n grid, cut into a square of blocks or the nearest to one.
local n, steps, cell_time = params.n or 8192, params.steps or 50, params.cell_time or 1e-9

local across = math.floor(math.sqrt(ranks))
while ranks % across ~= 0 do across = across - 1 end
local down = ranks // across
local x, y = rank % across, rank // across
local sides = {
  {x > 0 and rank - 1, 8 * n / down}, {x < across - 1 and rank + 1, 8 * n / down},
  {y > 0 and rank - across, 8 * n / across}, {y < down - 1 and rank + across, 8 * n / across},
}

for _ = 1, steps do
  for _, side in ipairs(sides) do
    irecv(side[1])
    isend(side[1], side[2])
  end
  wait()
  compute(n * n / ranks * cell_time)
  allreduce(8) -- the residual
end
