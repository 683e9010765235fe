-- Test: shortest routes between named towns, with a binary heap.
local Heap = {}
Heap.__index = Heap

function Heap:push(entry)
  local at = #self + 1
  while at > 1 and self[math.floor(at / 2)].cost > entry.cost do
    self[at] = self[math.floor(at / 2)]
    at = math.floor(at / 2)
  end
  self[at] = entry
end

function Heap:pop()
  local top, last, at = self[1], table.remove(self), 1
  if #self == 0 then return top end
  while at * 2 <= #self do
    local child = at * 2
    if child < #self and self[child + 1].cost < self[child].cost then child = child + 1 end
    if self[child].cost >= last.cost then break end
    self[at], at = self[child], child
  end
  self[at] = last
  return top
end

local towns, roads = 2500, {}
local function name(n) return string.format("town-%d", n % towns) end
for n = 0, towns - 1 do
  roads[name(n)] = {}
  for k, step in ipairs({ 1, 7, 61, n * 3 }) do roads[name(n)][k] = { to = name(n + step), length = (n * k) % 23 + 1 } end
end

local total = 0
for start = 1, 90 do
  local best, heap = {}, setmetatable({}, Heap)
  heap:push({ town = name(start * 13), cost = 0 })
  while #heap > 0 do
    local entry = heap:pop()
    if not best[entry.town] then
      best[entry.town] = entry.cost
      for _, road in ipairs(roads[entry.town]) do
        if not best[road.to] then heap:push({ town = road.to, cost = entry.cost + road.length }) end
      end
    end
  end
  for _, cost in pairs(best) do total = total + cost end
end
print(total)
