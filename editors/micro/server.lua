-- The connection to lsp-ai. Nothing here waits for it.
local config = import("micro/config")
local micro = import("micro")
local os = import("os")
local shell = import("micro/shell")
local strings = import("strings")

server = { ready = false, onRefresh = nil, onProgress = nil }
local job, started, received, lastId, callbacks = nil, false, "", 0, {}

function uriOf(path)
  local escaped = path:gsub("\\", "/"):gsub("[^%w/._~:-]", function(char)
    return string.format("%%%02X", char:byte())
  end)
  return "file://" .. (escaped:sub(1, 1) == "/" and "" or "/") .. escaped
end

local function send(fields)
  local body = '{"jsonrpc":"2.0",' .. fields .. "}"
  shell.JobSend(job, "Content-Length: " .. #body .. "\r\n\r\n" .. body)
end

function server.notify(method, params)
  if job then
    send('"method":"' .. method .. '","params":' .. params)
  end
end

function server.request(method, params, callback)
  if job then
    lastId = lastId + 1
    callbacks[lastId] = callback
    send('"id":' .. lastId .. ',"method":"' .. method .. '","params":' .. params)
  end
end

local function dispatch(message)
  if message.method == "window/showMessage" then
    micro.InfoBar():Message(message.params.message)
  elseif message.method == "lspAi/refresh" then
    server.onRefresh()
  elseif message.method == "window/workDoneProgress/create" then
    send('"id":' .. (type(message.id) == "string" and quote(message.id) or message.id) .. ',"result":null')
  elseif message.method == "$/progress" then
    server.onProgress(message.params.value)
  elseif not message.method and message.id and callbacks[message.id] then
    local callback = callbacks[message.id]
    callbacks[message.id] = nil
    callback(message.result)
  end
end

local function onOutput(data)
  received = received .. data
  while true do
    local _, headerEnd, length = received:find("^Content%-Length: (%d+)\r\n\r\n")
    if not headerEnd or #received < headerEnd + tonumber(length) then
      return
    end
    local body = received:sub(headerEnd + 1, headerEnd + tonumber(length))
    received = received:sub(headerEnd + tonumber(length) + 1)
    dispatch((parse(body, 1)))
  end
end

local function onExit()
  job, server.ready = nil, false
  micro.InfoBar():Error("lsp-ai is not running; check the `lspai.command` option, then run `lspai restart`")
end

function server.start(onReady, again)
  if job or (started and not again) then
    return
  end
  started, received, callbacks = true, "", {}
  local args, file = { "--use-seperate-log-file" }, config.GetGlobalOption("lspai.config")
  if file ~= "" then
    args[2], args[3] = "--config", (file:gsub("^~", os.Getenv("HOME")))
  end
  job = shell.JobSpawn(strings.TrimSpace(config.GetGlobalOption("lspai.command")), args, onOutput, micro.Log, onExit)
  local capabilities = '{"general":{"positionEncodings":["utf-8"]},"window":{"workDoneProgress":true},'
    .. '"experimental":{"lspAi":{"refresh":true,"edits":true}}}'
  local params = '{"clientInfo":{"name":"micro-lspai"},"processId":%d,"rootUri":%s,"capabilities":%s}'
  server.request("initialize", params:format(os.Getpid(), quote(uriOf((os.Getwd()))), capabilities), function()
    server.notify("initialized", "{}")
    -- Once this is answered the server is reading, so sending a large file will not hold micro up.
    server.request("lspAi/status", "{}", function()
      server.ready = true
      onReady()
    end)
  end)
end
