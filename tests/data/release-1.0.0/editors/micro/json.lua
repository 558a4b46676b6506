-- As much JSON as the server's messages need. Go does the work on long strings: micro's Lua is slow.
local regexp = import("regexp")
local strings = import("strings")

local CONTROL = regexp.MustCompile("[\\x00-\\x1f]")
local UNESCAPED = { b = "\b", f = "\f", n = "\n", r = "\r", t = "\t" }

function quote(text)
  for _, pair in ipairs({ { "\\", "\\\\" }, { '"', '\\"' }, { "\n", "\\n" }, { "\r", "\\r" }, { "\t", "\\t" } }) do
    text = strings.Replace(text, pair[1], pair[2], -1)
  end
  local control = CONTROL:FindString(text)
  while control ~= "" do
    text = strings.Replace(text, control, string.format("\\u%04x", control:byte()), -1)
    control = CONTROL:FindString(text)
  end
  return '"' .. text .. '"'
end

local function parseString(text, at)
  local parts = {}
  while true do
    local stop = text:find('["\\]', at)
    parts[#parts + 1] = text:sub(at, stop - 1)
    local escape = text:sub(stop + 1, stop + 1)
    if text:sub(stop, stop) == '"' then
      return table.concat(parts), stop + 1
    elseif escape == "u" then -- the server escapes only control characters so
      parts[#parts + 1], at = string.char(tonumber(text:sub(stop + 2, stop + 5), 16)), stop + 6
    else
      parts[#parts + 1], at = UNESCAPED[escape] or escape, stop + 2
    end
  end
end

-- Returns the value, with null as nil, and where it ends. The server sends no space between tokens.
function parse(text, at)
  local first = text:sub(at, at)
  if first == '"' then
    return parseString(text, at + 1)
  elseif first == "{" or first == "[" then
    local result, closer, count = {}, first == "{" and "}" or "]", 0
    at = at + 1
    while text:sub(at, at) ~= closer do
      count = count + 1
      local key, value = count, nil
      if first == "{" then
        key, at = parseString(text, at + 1)
        at = at + 1
      end
      value, at = parse(text, at)
      result[key] = value
      if text:sub(at, at) == "," then
        at = at + 1
      end
    end
    return result, at + 1
  end
  local stop = text:find("[,%]}]", at)
  local word = text:sub(at, stop - 1)
  if word == "true" or word == "false" then
    return word == "true", stop
  end
  return tonumber(word), stop
end
