-- Conjugate gradients on n unknowns. Each rank has some rows of the matrix, and gathers the whole vector.
local n, iterations, row_time = params.n or 1000000, params.iterations or 25, params.row_time or 100e-9
local rows = math.ceil(n / ranks)

for _ = 1, iterations do
  allgather(8 * rows)
  compute(0.9 * rows * row_time) -- the product of matrix and vector
  allreduce(8)
  compute(0.1 * rows * row_time) -- the updates
  allreduce(8)
end
