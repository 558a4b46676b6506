VERSION = "1.0.0"

local buffer = import("micro/buffer")
local config = import("micro/config")
local micro = import("micro")
local time = import("time")
local util = import("micro/util")

local INVOKED, AUTOMATIC = 1, 2
local NEXT_EDIT_MS = 300
local BYTES_PER_MS = 10000 -- the whole text is sent on each change, so a large file waits for a pause

local sent = {} -- by path: the text that the server has
local seen = { edits = nil, place = nil, path = nil }
local shown -- { text, place, message, dedent }
local accepted = false
local progress = {} -- { title, message }

local function editable(pane)
  return pane and pane.Buf.Type.Kind == buffer.BTDefault and pane.Buf.Path ~= "" and not pane.Buf.Type.Readonly
end

local function editsOf(buf)
  return buf.UndoStack:Len() .. ":" .. buf.RedoStack:Len()
end

local function placeOf(pane)
  return pane.Buf.AbsPath .. ":" .. editsOf(pane.Buf) .. ":" .. pane.Cursor.Y .. ":" .. pane.Cursor.X
end

local function hide()
  if shown and micro.InfoBar().Msg == shown.message and not micro.InfoBar().HasPrompt then
    micro.InfoBar():Message("")
  end
  shown = nil
end

-- `dedent` is how much of the indentation before the cursor the text replaces.
local function show(pane, text, dedent)
  local _, breaks = text:gsub("\n", "")
  local preview = text:gsub("\n%s*", " ⏎ "):gsub("\t", " ")
  shown = { text = text, place = placeOf(pane), message = (breaks > 0 and "Tab (" .. breaks + 1 .. " lines): " or "Tab: ") .. preview }
  shown.dedent = dedent or 0
  micro.InfoBar():Message(shown.message)
end

-- A suggestion keeps the info bar, since Tab would insert it.
local function onProgress(value)
  local bar = micro.InfoBar()
  if value.kind == "end" then
    if bar.Msg == progress.message then
      bar:Message("")
    end
  elseif value.percentage then
    progress.title = value.title or progress.title
    if not shown then
      progress.message = "lsp-ai: " .. progress.title .. " " .. value.percentage .. "%"
      bar:Message(progress.message)
    end
  end
end

local function documentOf(buf)
  return '"textDocument":{"uri":' .. quote(uriOf(buf.AbsPath))
end

local function sync(buf)
  local text, old = util.String(buf:Bytes()), sent[buf.AbsPath]
  sent[buf.AbsPath] = text
  if not old then
    server.notify("textDocument/didOpen", "{" .. documentOf(buf) .. ',"languageId":' .. quote(buf:FileType()) .. ',"text":' .. quote(text) .. "}}")
  elseif old ~= text then
    server.notify("textDocument/didChange", "{" .. documentOf(buf) .. '},"contentChanges":[{"text":' .. quote(text) .. "}]}")
  end
end

local function cursorOf(pane)
  local y = pane.Cursor.Y
  local column = #util.String(pane.Buf:Substr(buffer.Loc(0, y), buffer.Loc(pane.Cursor.X, y)))
  return documentOf(pane.Buf) .. ('},"position":{"line":%d,"character":%d}'):format(y, column)
end

local function askForNextEdit(pane)
  local buf, edits = pane.Buf, editsOf(pane.Buf)
  local function isUnchanged()
    return editable(micro.CurPane()) and micro.CurPane().Buf.AbsPath == buf.AbsPath and editsOf(buf) == edits
  end
  micro.After(NEXT_EDIT_MS * time.Millisecond, function()
    if server.ready and isUnchanged() then
      sync(buf)
      server.request("textDocument/copilotInlineEdit", "{" .. cursorOf(micro.CurPane()) .. "}", function(result)
        if result and isUnchanged() then
          nextEdit.show(micro.CurPane(), result.edits)
        end
      end)
    end
  end)
end

local function ask(pane, kind)
  if not server.ready or pane.Cursor:HasSelection() or pane.Buf:NumCursors() > 1 then
    return
  end
  sync(pane.Buf)
  local place, params = placeOf(pane), "{" .. cursorOf(pane) .. ',"context":{"triggerKind":' .. kind .. "}}"
  server.request("textDocument/inlineCompletion", params, function(result)
    local now = micro.CurPane()
    if result and editable(now) and placeOf(now) == place and not micro.InfoBar().HasPrompt then
      hide()
      local item = result.items[1]
      if item then
        show(now, (item.insertText:gsub("\r\n?", "\n")), item.range["end"].character - item.range.start.character)
      end
      nextEdit.announce(now)
    end
  end)
end

local function askSoon(pane)
  local place = placeOf(pane)
  micro.After(math.floor(#(sent[pane.Buf.AbsPath] or "") / BYTES_PER_MS) * time.Millisecond, function()
    if editable(micro.CurPane()) and placeOf(micro.CurPane()) == place then
      ask(micro.CurPane(), AUTOMATIC)
    end
  end)
end

local function onReady()
  sent = {}
  local pane = micro.CurPane()
  if editable(pane) then
    sync(pane.Buf)
    if pane.Buf:Modified() and pane.Buf.Settings["lspai.automatic"] then
      ask(pane, AUTOMATIC)
    end
  end
end

function onAnyEvent()
  accepted = false
  local pane = micro.CurPane()
  if not editable(pane) or placeOf(pane) == seen.place then
    return
  end
  local edited = seen.path == pane.Buf.AbsPath and seen.edits ~= editsOf(pane.Buf)
  seen = { edits = editsOf(pane.Buf), place = placeOf(pane), path = pane.Buf.AbsPath }
  if shown and shown.place ~= seen.place then
    hide()
  end
  server.start(onReady)
  if edited then
    nextEdit.clear()
  end
  nextEdit.announce(pane)
  if edited and pane.Buf.Settings["lspai.automatic"] then
    askSoon(pane)
    askForNextEdit(pane)
  elseif server.ready and not sent[seen.path] then
    sync(pane.Buf)
  end
end

-- Typing along shrinks the preview without waiting for the server.
function preRune(pane, rune)
  local follows = shown and shown.dedent == 0 and editable(pane) and shown.place == placeOf(pane) and shown.text:sub(1, #rune) == rune
  local before = follows and { text = shown.text:sub(#rune + 1), size = #pane.Buf:Line(pane.Cursor.Y) + #rune }
  seen.following = before
end

function onRune(pane)
  local following = seen.following
  seen.following = nil
  if following and following.text ~= "" and #pane.Buf:Line(pane.Cursor.Y) == following.size then
    show(pane, following.text)
  end
end

local function insert(pane, pattern)
  if not (shown and editable(pane) and shown.place == placeOf(pane)) or pane.Cursor:HasSelection() then
    return false
  end
  local text = shown.text:match(pattern) or shown.text
  local x, y, dedent = pane.Cursor.X, pane.Cursor.Y, shown.dedent
  hide()
  if dedent > 0 then
    pane.Buf:Remove(buffer.Loc(x - dedent, y), buffer.Loc(x, y))
  end
  pane.Buf:Insert(buffer.Loc(x - dedent, y), text)
  pane:Relocate()
  return true
end

function accept(pane)
  return insert(pane, ".*")
end

function acceptLine(pane)
  return insert(pane, "^%s*[^\n]*")
end

function acceptWord(pane)
  return insert(pane, "^[^%w_]*[%w_\128-\255]+")
end

function acceptNextEdit(pane)
  return editable(pane) and nextEdit.step(pane)
end

function trigger(pane)
  if editable(pane) then
    ask(pane, INVOKED)
  end
  return true
end

-- Tab runs these three actions in turn until one succeeds. Hooking them leaves the user's bindings alone.
function preAutocomplete(pane)
  accepted = accept(pane)
  return not accepted
end

function preIndentSelection()
  return not accepted
end

function preInsertTab(pane)
  return not (accepted or accept(pane))
end

function preEscape(pane)
  if shown and editable(pane) then
    server.notify("lspAi/dismiss", "{" .. documentOf(pane.Buf) .. "}}")
    hide()
    nextEdit.announce(pane)
  else
    nextEdit.dismiss()
  end
end

function onSave(pane)
  if server.ready and editable(pane) then
    sync(pane.Buf)
    server.notify("textDocument/didSave", "{" .. documentOf(pane.Buf) .. "}}")
  end
end

function preQuit(pane)
  if pane.Buf and sent[pane.Buf.AbsPath] then
    sent[pane.Buf.AbsPath] = nil
    server.notify("textDocument/didClose", "{" .. documentOf(pane.Buf) .. "}}")
  end
end

local function command(pane, args)
  local name = #args > 0 and args[1] or ""
  if name == "toggle" then
    local on = not pane.Buf.Settings["lspai.automatic"]
    pane.Buf:SetOptionNative("lspai.automatic", on)
    micro.InfoBar():Message("lsp-ai: automatic suggestions are " .. (on and "on" or "off") .. " in this buffer")
  elseif name == "restart" then
    server.start(onReady, true)
  else
    micro.InfoBar():Error("usage: lspai toggle|restart")
  end
end

function preinit()
  config.RegisterGlobalOption("lspai", "command", DEFAULT_COMMAND)
  config.RegisterGlobalOption("lspai", "config", "")
  config.RegisterCommonOption("lspai", "automatic", true)
end

function init()
  server.onProgress = onProgress
  server.onRefresh = function()
    if shown and editable(micro.CurPane()) and shown.place == placeOf(micro.CurPane()) then
      ask(micro.CurPane(), AUTOMATIC)
    end
  end
  config.MakeCommand("lspai", command, config.NoComplete)
  config.AddRuntimeFile("lspai", config.RTHelp, "help/lspai.md")
  config.TryBindKey("Alt-l", "lua:lspai.acceptLine", false)
  config.TryBindKey("Alt-w", "lua:lspai.acceptWord", false)
  config.TryBindKey("Alt-j", "lua:lspai.acceptNextEdit", false)
  config.TryBindKey("Alt-i", "lua:lspai.trigger", false)
end

function postinit()
  onAnyEvent()
end
