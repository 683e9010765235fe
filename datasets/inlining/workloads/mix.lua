-- Tables, strings, closures, coroutines and errors.
local seed = 7
local function random(limit)
  seed = (seed * 75 + 74) % 65537
  return seed % limit
end

local function tree(depth)
  return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) }
end
local function nodes(node)
  return node[1] and 1 + nodes(node[1]) + nodes(node[2]) or 1
end
print(nodes(tree(15)))

local words, counts = {}, {}
for n = 1, 30000 do words[n] = string.format("%s%d", string.rep("ab", random(4)), random(900)) end
table.sort(words, function(a, b) return a > b end)
for word in table.concat(words, " "):gmatch("%a+%d") do counts[word] = (counts[word] or 0) + 1 end
print(words[1], counts.abab7, #(table.concat(words):gsub("b(%d)", string.upper)))

local Vector = {}
Vector.__add = function(a, b) return setmetatable({ x = a.x + b.x }, Vector) end
local produce = coroutine.wrap(function()
  while true do coroutine.yield(setmetatable({ x = random(100) }, Vector)) end
end)
local sum, failures = produce(), 0
for n = 1, 50000 do
  sum = sum + produce()
  if not pcall(assert, n % 100 ~= 0) then failures = failures + 1 end
end
print(sum.x, failures)
