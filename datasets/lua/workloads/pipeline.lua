-- Coroutines, closures and errors: a sieve made of generators.
local function from(n)
  return coroutine.wrap(function() while true do coroutine.yield(n); n = n + 1 end end)
end
local function without(source, divisor)
  return coroutine.wrap(function()
    for n in source do if n % divisor ~= 0 then coroutine.yield(n) end end
  end)
end

local source, primes = from(2), {}
print(pcall(function()
  while true do
    table.insert(primes, (source()))
    if #primes == 40 then error("enough", 0) end
    source = without(source, primes[#primes])
  end
end))
print(table.concat(primes, " "))
