-- Status, the log, and off and on.
local micro = import("micro")
local os = import("os")

control = {}
local LOG_TAIL_BYTES = 20000
local allOff, byPath = false, {} -- kept here too, for a server that has been restarted

local function tell(on, path)
  local arguments = path and '{"uri":' .. quote(uriOf(path)) .. "}" or ""
  local params = '{"command":"lsp-ai.%s","arguments":[%s]}'
  server.request("workspace/executeCommand", params:format(on and "on" or "off", arguments), function() end)
end

function control.started(status)
  control.hasChatModel = status.chatModel
  if allOff then
    tell(false)
  end
end

function control.opened(buf)
  if byPath[buf.AbsPath] ~= nil then
    tell(byPath[buf.AbsPath], buf.AbsPath)
  end
end

-- Without a buffer, for all of them.
function control.switch(on, buf)
  if buf then
    byPath[buf.AbsPath] = on
  else
    allOff, byPath = not on, {}
  end
  if server.ready then
    tell(on, buf and buf.AbsPath)
  end
  micro.InfoBar():Message("lsp-ai: " .. (on and "on" or "off") .. (buf and " in this buffer" or " in all buffers"))
end

-- A user who has no chat model hears so before writing anything, and is offered one.
function control.withChatModel(work)
  if control.hasChatModel then -- at once, so that the keys that follow go to the prompt
    return work()
  end
  server.request("lspAi/status", "{}", function(status)
    control.hasChatModel = status and status.chatModel
    if not status or status.chatModel then
      return work()
    end
    micro.InfoBar():YNPrompt("lsp-ai: this needs a chat model. Download one (1.1 GB)? (y,n) ", function(yes)
      if yes then
        server.request("workspace/executeCommand", '{"command":"lsp-ai.setUpChat"}', function(_, problem)
          if problem then
            return micro.InfoBar():Error("lsp-ai: " .. problem)
          end
          work()
        end)
      end
    end)
  end)
end

function control.status(pane)
  local buf = documents.editable(pane) and pane.Buf
  if buf then
    documents.sync(buf)
  end
  server.request("lspAi/status", buf and "{" .. documents.field(buf) .. "}}" or "{}", function(status, problem)
    if not status then
      return micro.InfoBar():Error("lsp-ai: " .. problem)
    end
    local off = status.off or (not buf and "it is not a writable file") or (not buf.Settings["lspai.automatic"] and "`lspai.automatic` is false")
    local parts = {}
    parts[#parts + 1] = status.settingsError
    parts[#parts + 1] = off and "off here: " .. off or nil
    parts[#parts + 1] = not off and status.silence and "no suggestion: " .. status.silence.message or nil
    for _, model in ipairs(status.models) do
      parts[#parts + 1] = model.name .. ": " .. (model.error or model.state)
    end
    parts[#parts + 1] = #status.models == 0 and "no model" or nil
    parts[#parts + 1] = status.indexing and "indexing" or nil
    micro.InfoBar():Message("lsp-ai: " .. table.concat(parts, "; "))
  end)
end

local function logFile()
  local places = {
    { os.Getenv("XDG_CACHE_HOME"), "/lsp-ai" },
    { server.home(), "/.cache/lsp-ai" },
    { server.home(), "/Library/Caches/lsp-ai" },
    { os.Getenv("LOCALAPPDATA"), "/lsp-ai/Cache" },
  }
  for _, place in ipairs(places) do
    local path = place[1] .. place[2] .. "/lsp-ai.log"
    local file = place[1] ~= "" and io.open(path, "rb")
    if file then
      file:seek("set", math.max(0, file:seek("end") - LOG_TAIL_BYTES))
      local tail = file:read("*a") or ""
      file:close()
      return "The end of " .. path .. ":\n" .. tail .. "\n"
    end
  end
  return ""
end

function control.log(pane)
  panes.fill(panes.open(pane, "lsp-ai log", "off"), logFile() .. "In this micro:\n" .. table.concat(server.log, "\n"))
end
