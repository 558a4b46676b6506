-- The next edit: a mark in the gutter, and its change in the info bar unless a suggestion is there.
local buffer = import("micro/buffer")
local filepath = import("path/filepath")
local ioutil = import("io/ioutil")
local micro = import("micro")
local util = import("micro/util")

nextEdit = {}
local OWNER = "lspai"
local MARK = "\239\187\191" -- the byte order mark, which micro keeps as text
local INVOKED, AUTOMATIC = 1, 2
local offer -- { buf, text, path, edits, message }; `buf` is where it was asked for, and `path` where it lies
local applying -- { buf, text }, while all edits of a kind are on their way

local function textOf(buf)
  return util.String(buf:Bytes())
end

function nextEdit.clear()
  if offer then
    offer.buf:ClearMessages(OWNER)
    if micro.InfoBar().Msg == offer.message and not micro.InfoBar().HasPrompt then
      micro.InfoBar():Message("")
    end
  end
  offer = nil
end

function nextEdit.announce(pane)
  if offer and offer.buf.AbsPath == pane.Buf.AbsPath and micro.InfoBar().Msg == "" and not micro.InfoBar().HasPrompt then
    micro.InfoBar():Message(offer.message)
  end
end

local function show(pane, edits)
  local buf, path, line = pane.Buf, pathOf(edits[1].textDocument.uri), edits[1].range.start.line + 1
  local place = (path == buf.AbsPath and "" or filepath.Base(path) .. " ") .. "line " .. line
  offer = { buf = buf, text = textOf(buf), path = path, edits = edits }
  offer.message = "Alt-j: " .. place .. ": " .. edits[1].command.title
  if path == buf.AbsPath then
    buf:AddMessage(buffer.NewMessageAtLine(OWNER, offer.message, line, buffer.MTInfo))
  end
  nextEdit.announce(pane)
end

function nextEdit.ask(pane, isExplicit)
  local buf = pane.Buf
  documents.sync(buf)
  local text = documents.sent[buf.AbsPath]
  local params = "{" .. documents.cursor(pane) .. ',"context":{"triggerKind":' .. (isExplicit and INVOKED or AUTOMATIC) .. "}}"
  server.request("textDocument/copilotInlineEdit", params, function(result)
    local now = micro.CurPane()
    if not (result and documents.editable(now) and now.Buf.AbsPath == buf.AbsPath and textOf(buf) == text) then
      return
    end
    nextEdit.clear()
    if result.edits[1] then
      show(now, result.edits)
    elseif isExplicit then
      micro.InfoBar():Message("lsp-ai: there is no next edit")
    end
  end)
end

local function send(name)
  local id = offer.edits[1].command.arguments[1]
  nextEdit.clear()
  server.request("workspace/executeCommand", '{"command":' .. quote(name) .. ',"arguments":[' .. quote(id) .. "]}", function() end)
end

local function isOnOffer(buf)
  return offer and offer.buf.AbsPath == buf.AbsPath and offer.text == textOf(buf)
end

local function replace(buf, range, text)
  buf:Replace(documents.locOf(buf, range.start), documents.locOf(buf, range["end"]), (text:gsub("\r\n?", "\n")))
end

local function isOnScreen(pane, line)
  local view = pane:GetView()
  local bottom = pane:Scroll(-view.StartLine, pane:BufView().Height - 1)
  return view.StartLine.Line <= line and line <= bottom.Line
end

-- Accepts an edit that is on the screen, and jumps to any other. With none on offer, it asks for one.
function nextEdit.step(pane)
  local buf = pane.Buf
  if not isOnOffer(buf) then
    if server.ready then
      nextEdit.ask(pane, true)
    end
    return true
  end
  local edits, path = offer.edits, offer.path
  if path ~= buf.AbsPath then -- the server is then asked again, about the text that the buffer really has
    nextEdit.clear()
    local there = panes.show(path, pane)
    if there then
      there:GotoLoc(buffer.Loc(0, math.min(edits[1].range.start.line, there.Buf:LinesNum() - 1)))
      nextEdit.ask(there, false)
    end
    return true
  end
  local first = documents.locOf(buf, edits[1].range.start)
  local canBeSeen = isOnScreen(pane, first.Y)
  pane.Cursor:ResetSelection()
  pane:GotoLoc(first)
  if canBeSeen then
    send(edits[1].command.command)
    for index = #edits, 1, -1 do
      replace(buf, edits[index].range, edits[index].text)
    end
  end
  return true
end

function nextEdit.applyAll(pane)
  if isOnOffer(pane.Buf) then
    applying = { buf = pane.Buf, text = offer.text }
    send("lsp-ai.applyAllNextEdits")
  else
    micro.InfoBar():Message("lsp-ai: there is no next edit")
  end
  return true
end

-- Not so in UTF-16, or where micro is set to another encoding.
local function isAsOnDisk(buf)
  return (util.String((ioutil.ReadFile(buf.AbsPath))):gsub("\r", "")) == (textOf(buf):gsub("\r", ""))
end

-- The server has read this file from the disk, and does not count its mark.
local function countMark(buf, edits)
  for _, edit in ipairs(buf:Line(0):sub(1, #MARK) == MARK and edits or {}) do
    for _, position in pairs(edit.range) do
      position.character = position.character + (position.line == 0 and #MARK or 0)
    end
  end
end

-- The server's `workspace/applyEdit`. Each other file gets a tab, where the user can see and save it.
function nextEdit.apply(changes)
  local asked, home = applying, micro.CurPane()
  applying = nil
  if not (asked and documents.editable(home) and textOf(asked.buf) == asked.text) then
    return false
  end
  local buffers = {}
  for uri, edits in pairs(changes) do
    local pane = panes.show(pathOf(uri), home)
    local sent = pane and documents.sent[pane.Buf.AbsPath]
    local isAsKnown = pane and (sent and sent == textOf(pane.Buf) or not (sent or pane.Buf:Modified()))
    if not isAsKnown then
      panes.focus(home)
      return false
    elseif not (sent or isAsOnDisk(pane.Buf)) then
      panes.focus(home)
      return false, "nothing was changed: micro reads " .. filepath.Base(pane.Buf.AbsPath) .. " in another encoding; save it as UTF-8"
    elseif not sent then
      countMark(pane.Buf, edits)
    end
    buffers[uri] = pane.Buf
  end
  for uri, edits in pairs(changes) do
    for index = #edits, 1, -1 do
      replace(buffers[uri], edits[index].range, edits[index].newText)
    end
    documents.sync(buffers[uri])
  end
  panes.focus(home)
  return true
end
