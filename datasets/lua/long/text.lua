-- Training: patterns, substrings, a small machine and an edit distance.
local syllables, words = { "ka", "lo", "mi", "ner", "su", "tra", "vo", "wen" }, {}
for n = 1, 3000 do
  words[n] = syllables[n % 8 + 1] .. syllables[n * n % 7 + 1] .. syllables[math.floor(n / 9) % 8 + 1]
end
local text = table.concat(words, " ")

local function distance(a, b)
  local above = {}
  for j = 0, #b do above[j] = j end
  for i = 1, #a do
    local row = { [0] = i }
    for j = 1, #b do
      local same = a:byte(i) == b:byte(j)
      row[j] = math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (same and 0 or 1))
    end
    above = row
  end
  return above[#b]
end

local function steps(n)
  if n == 1 then return 0 end
  return 1 + steps(n % 2 == 0 and n / 2 or 3 * n + 1)
end

local sum = 0
for round = 1, 25 do
  local counts = {}
  for word in text:gmatch("%a+") do counts[word:sub(1, 4)] = (counts[word:sub(1, 4)] or 0) + 1 end
  sum = sum + #text:gsub("(k%a)(%a)", "%2%1"):upper() + (text:find("wenwen", round, true) or 0)
  for n = 1, 600 do sum = sum + distance(words[n], words[n + round]) + steps(n * round) end
  for key, count in pairs(counts) do sum = sum + #key * tonumber(tostring(count)) end
end
print(string.format("%d", sum))
