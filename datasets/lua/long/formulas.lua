-- Test: writes formulas, parses them into trees, and evaluates those.
local state = 5
local function pick(count)
  state = (state * 75 + 74) % 65537
  return state % count + 1
end

local function formula(depth)
  if depth == 0 then return pick(3) == 1 and "x" or tostring(pick(99)) end
  return "(" .. formula(depth - 1) .. " " .. ("+-*"):sub(pick(3)):sub(1, 1) .. " " .. formula(pick(depth) - 1) .. ")"
end

local function parse(source, at)
  local digits = source:match("^%d+", at)
  if digits then return { value = tonumber(digits) }, at + #digits end
  if source:sub(at, at) == "x" then return { is_variable = true }, at + 1 end
  local left, middle = parse(source, at + 1)
  local right, stop = parse(source, middle + 3)
  return { operator = source:sub(middle + 1, middle + 1), left, right }, stop + 1
end

local apply = {
  ["+"] = function(a, b) return a + b end,
  ["-"] = function(a, b) return a - b end,
  ["*"] = function(a, b) return a * b end,
}

local function evaluate(node, x)
  if node.operator then return apply[node.operator](evaluate(node[1], x), evaluate(node[2], x)) % 9973 end
  return node.is_variable and x or node.value
end

local sum = 0
for _ = 1, 14000 do
  local tree = parse(formula(7), 1)
  for x = 1, 12 do sum = (sum + evaluate(tree, x)) % 1000000 end
end
print(sum)
