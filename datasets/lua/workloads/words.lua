-- Files, patterns and sorting: the commonest words of a C source file.
local counts, words = {}, {}
for line in io.lines("driver.c") do
  for word in line:lower():gmatch("[%a_]+") do
    if not counts[word] then words[#words + 1] = word end
    counts[word] = (counts[word] or 0) + 1
  end
end
table.sort(words, function(a, b)
  if counts[a] ~= counts[b] then return counts[a] > counts[b] end
  return a < b
end)
for rank = 1, 10 do print(("%2d %-12s %s"):format(rank, words[rank], ("#"):rep(counts[words[rank]]))) end
