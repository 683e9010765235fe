-- Metatables, floating point and garbage: a weight on a spring.
local Vector = {}
Vector.__index = Vector
local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y) end
function Vector.__mul(a, factor) return vector(a.x * factor, a.y * factor) end
function Vector.__tostring(a) return string.format("(%.4f, %.4f)", a.x, a.y) end
function Vector:length() return math.sqrt(self.x ^ 2 + self.y ^ 2) end

local position, speed = vector(1, 0), vector(0, 0.5)
for _ = 1, 3000 do
  speed = speed + position * ((0.5 - position:length()) * 0.01)
  position = position + speed * 0.01
end
collectgarbage()
print(position, math.floor(speed:length() * 1000))
