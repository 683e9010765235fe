-- Test workload: breadth-first search of a generated maze.
local size, seed, open = 60, 7, {}
for cell = 1, size * size do
  seed = (seed * 75 + 74) % 65537
  open[cell] = seed % 10 > 2 and cell % size ~= 0
end

local start = size * size / 2 + size / 2
local distance, queue, farthest = { [start] = 0 }, { start }, 0
repeat
  local cell = table.remove(queue, 1)
  farthest = math.max(farthest, distance[cell])
  for _, step in ipairs({ 1, -1, size, -size }) do
    if open[cell + step] and not distance[cell + step] then
      distance[cell + step] = distance[cell] + 1
      queue[#queue + 1] = cell + step
    end
  end
until next(queue) == nil
print(string.format("farthest cell: %d steps", farthest))
