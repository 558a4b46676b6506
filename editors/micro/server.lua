-- The connection to lsp-ai. Nothing here waits for it.
local config = import("micro/config")
local micro = import("micro")
local os = import("os")
local shell = import("micro/shell")
local strings = import("strings")
local time = import("time")

server = { ready = false, log = {}, onReady = nil, onRefresh = nil, onProgress = nil }
local LOG_LINES, EXIT_WAIT_S = 200, 5
local MOST_DEATHS, DEATHS_WITHIN_S = 3, 60
local NOT_RUNNING = "lsp-ai is not running; check the `lspai.command` option and `lspai log`, then run `lspai restart`"
local job, started, received, lastId = nil, false, "", 0
local callbacks, listeners, waiting, deaths = {}, {}, {}, {}

local function note(text)
  server.log[#server.log + 1] = text
  if #server.log > LOG_LINES then
    table.remove(server.log, 1)
  end
end


function uriOf(path)
  local escaped = path:gsub("\\", "/"):gsub("[^%w/._~:-]", function(char)
    return string.format("%%%02X", char:byte())
  end)
  return "file://" .. (escaped:sub(1, 1) == "/" and "" or "/") .. escaped
end

function pathOf(uri)
  local path = uri:gsub("^file://", ""):gsub("%%(%x%x)", function(hex)
    return string.char(tonumber(hex, 16))
  end)
  return path:find("^/%a:") and (path:sub(2):gsub("/", "\\")) or path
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

-- `callback` gets the result, or nil and why there is none. `listener` gets each partial result.
function server.request(method, params, callback, listener)
  if not job then
    callback(nil, "the server is not running; run `lspai restart`")
    return nil
  end
  lastId = lastId + 1
  callbacks[lastId], listeners[lastId] = callback, listener
  params = listener and '{"partialResultToken":' .. lastId .. "," .. params:sub(2) or params
  send('"id":' .. lastId .. ',"method":"' .. method .. '","params":' .. params)
  return lastId
end

-- Its callback is never called.
function server.cancel(id)
  if id and callbacks[id] then
    callbacks[id], listeners[id] = nil, nil
    server.notify("$/cancelRequest", '{"id":' .. id .. "}")
  end
end

local function reply(request, result)
  send('"id":' .. (type(request.id) == "string" and quote(request.id) or request.id) .. ',"result":' .. result)
end

local function dispatch(message)
  if message.method == "window/showMessage" then
    note(message.params.message)
    micro.InfoBar():Message(message.params.message)
  elseif message.method == "window/logMessage" then
    note(message.params.message)
  elseif message.method == "lspAi/refresh" then
    server.onRefresh(message.params.items)
  elseif message.method == "window/workDoneProgress/create" then
    reply(message, "null")
  elseif message.method == "workspace/applyEdit" then
    local isApplied, reason = nextEdit.apply(message.params.edit.changes)
    reply(message, '{"applied":' .. tostring(isApplied) .. (reason and ',"failureReason":' .. quote(reason) or "") .. "}")
  elseif message.method == "$/progress" then
    local listener = listeners[message.params.token] or server.onProgress
    listener(message.params.value)
  elseif not message.method and message.id and callbacks[message.id] then
    local callback = callbacks[message.id]
    callbacks[message.id], listeners[message.id] = nil, nil
    callback(message.result, message.error and message.error.message)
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

local function disconnect()
  local unanswered = callbacks
  job, server.ready, received, callbacks, listeners = nil, false, "", {}, {}
  for _, callback in pairs(unanswered) do
    callback(nil, "the server has stopped; ask again")
  end
end

local spawn

-- One that never worked, or keeps dying, stays down.
local function onExit()
  local now, worked = time.Now():Unix(), server.ready
  disconnect()
  deaths[#deaths + 1] = now
  local first = deaths[#deaths - MOST_DEATHS + 1]
  if worked and not (first and now - first < DEATHS_WITHIN_S) then
    note("the server stopped, and was restarted")
    micro.InfoBar():Message("lsp-ai: " .. server.log[#server.log])
    spawn()
  else
    waiting = {}
    note(NOT_RUNNING)
    micro.InfoBar():Error(NOT_RUNNING)
  end
end

-- Windows has no HOME.
function server.home()
  local home = os.Getenv("HOME")
  return home ~= "" and home or os.Getenv("USERPROFILE")
end

function spawn()
  local args, file = { "--use-separate-log-file" }, config.GetGlobalOption("lspai.config")
  if file ~= "" then
    args[2], args[3] = "--config", (file:gsub("^~", server.home))
  end
  local own
  local function ifCurrent(handler)
    return function(data)
      if job == own then
        handler(data)
      end
    end
  end
  local command = strings.TrimSpace(config.GetGlobalOption("lspai.command"))
  own = shell.JobSpawn(command, args, ifCurrent(onOutput), note, ifCurrent(onExit))
  job, started = own, true
  local capabilities = '{"general":{"positionEncodings":["utf-8"]},"window":{"workDoneProgress":true},'
    .. '"workspace":{"applyEdit":true},"experimental":{"lspAi":{"refresh":true,"edits":true,"jumps":true,"version":"' .. VERSION .. '"}}}'
  local params = '{"clientInfo":{"name":"micro-lspai"},"processId":%d,"rootUri":%s,"capabilities":%s}'
  server.request("initialize", params:format(os.Getpid(), quote(uriOf((os.Getwd()))), capabilities), function(result)
    if not result then
      return
    end
    server.notify("initialized", "{}")
    -- Once this is answered the server is reading, so sending a large file will not hold micro up.
    server.request("lspAi/status", "{}", function(status)
      if status then
        server.ready = true
        server.onReady(status)
        while waiting[1] do
          table.remove(waiting, 1)()
        end
      end
    end)
  end)
end

function server.start()
  if not started then
    spawn()
  end
end

function server.whenReady(work)
  server.start()
  if server.ready then
    work()
  elseif job then
    waiting[#waiting + 1] = work
    micro.InfoBar():Message("lsp-ai: starting")
  else
    micro.InfoBar():Error(NOT_RUNNING)
  end
end

-- The end of its input ends the old one, unless it hangs.
function server.restart()
  local old = job
  disconnect()
  if old then
    old.Stdin:Close()
    micro.After(EXIT_WAIT_S * time.Second, function()
      if old.Process then
        shell.JobStop(old)
      end
    end)
  end
  deaths = {}
  spawn()
end
