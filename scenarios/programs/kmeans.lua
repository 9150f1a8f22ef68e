-- K-means clustering: each rank assigns its points, and all add up the new centres.
local points, centres, features = params.points or 100000, params.centres or 256, params.features or 64
local flop_time = params.flop_time or 0.1e-9

for _ = 1, params.iterations or 20 do
  compute(3 * points / ranks * centres * features * flop_time)
  allreduce(8 * centres * (features + 1))
  allreduce(8) -- the points that moved
end
