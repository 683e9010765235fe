-- Training: objects with methods, closures, sorting and a report.
local seed = 11
local function random(limit)
  seed = (seed * 1103 + 12345) % 1000003
  return seed % limit + 1
end

local Basket = {}
Basket.__index = Basket
function Basket.new(owner) return setmetatable({ owner = owner, items = {} }, Basket) end
function Basket:add(name, price, count) self.items[#self.items + 1] = { name = name, price = price, count = count } end
function Basket:total(discount)
  local sum = 0
  for _, item in ipairs(self.items) do sum = sum + discount(item.price * item.count) end
  return sum
end

local function percent_off(percent)
  return function(amount) return amount > 50 and amount * (100 - percent) / 100 or amount end
end

local length = 0
for day = 1, 60 do
  local baskets, by_owner = {}, {}
  for n = 1, 1000 do
    local basket = Basket.new("customer" .. random(400))
    for _ = 1, random(6) do basket:add("item" .. random(90), random(4000) / 100, random(5)) end
    basket.sum = basket:total(percent_off(day % 20))
    by_owner[basket.owner] = (by_owner[basket.owner] or 0) + basket.sum
    baskets[n] = basket
  end
  table.sort(baskets, function(a, b) return a.sum > b.sum end)
  local lines = {}
  for owner, sum in pairs(by_owner) do table.insert(lines, string.format("%s %d", owner, math.floor(sum))) end
  length = length + #table.concat(lines, "\n")
end
print(length)
