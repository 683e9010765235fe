-- The compiler at run time, and text substitution: settings that fill in a template.
local settings = assert((loadstring or load)([[
  local hour = 60 * 60
  return { host = "example", ports = { 80, 443 }, idle = 2 * hour, secure = not false }
]]))()
local page = ("$host waits $idle s on $ports; secure: $secure"):gsub("%$(%w+)", function(key)
  local value = settings[key]
  return type(value) == "table" and table.concat(value, ",") or tostring(value)
end)
io.write(page:upper(), "\n", os.date("!%Y-%m-%d", settings.idle * 1000), "\n", select("#", page:byte(1, 5)), "\n")
