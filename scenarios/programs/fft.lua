-- A complex FFT on n x n x n points, in pencils: it transposes within rows of ranks, and then within columns.
local n, flop_time = params.n or 512, params.flop_time or 0.2e-9

local across = math.floor(math.sqrt(ranks))
while ranks % across ~= 0 do across = across - 1 end
local row, column = split(rank // across), split(rank % across)
local points = n ^ 3 / ranks
local one_axis = 5 * points * math.log(n, 2) * flop_time

compute(one_axis)
row:alltoall(16 * points / row.ranks)
compute(one_axis)
column:alltoall(16 * points / column.ranks)
compute(one_axis)
