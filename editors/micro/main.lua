VERSION = "2.0.0"

local config = import("micro/config")
local micro = import("micro")
local time = import("time")

local INVOKED, AUTOMATIC = 1, 2
local NEXT_EDIT_MS = 300
local REST_MS = 250
local BYTES_PER_MS = 10000 -- the whole text is sent on each change, so a large file waits for a pause

local seen = { edits = nil, place = nil, path = nil }
local shown -- { text, from, to, place, message, items, index }; the text replaces what lies between `from` and `to`
local answeredAt -- the place of the last answer, which later words are for
local accepted = false
local progress = {} -- { title, message }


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

local function show(pane, suggestion, items, index)
  local _, breaks = suggestion.text:gsub("\n", "")
  local notes = {}
  notes[#notes + 1] = items and index .. "/" .. #items or nil
  notes[#notes + 1] = breaks > 0 and breaks + 1 .. " lines" or nil
  shown = { text = suggestion.text, from = suggestion.from, to = suggestion.to, place = placeOf(pane), items = items, index = index }
  shown.message = (notes[1] and "Tab (" .. table.concat(notes, ", ") .. "): " or "Tab: ")
    .. suggestion.text:gsub("\n%s*", " ⏎ "):gsub("\t", " ")
  micro.InfoBar():Message(shown.message)
end

local function isShownIn(pane)
  return shown and documents.editable(pane) and shown.place == placeOf(pane)
end

-- An item's edits as one, which may take back indentation, or pass over a bracket that micro has closed.
local function suggestionOf(pane, item)
  local buf, cursor = pane.Buf, { X = pane.Cursor.X, Y = pane.Cursor.Y }
  local first = documents.locOf(buf, item.range.start)
  local from = (first.Y < cursor.Y or (first.Y == cursor.Y and first.X < cursor.X)) and first or cursor
  local text, to = "", from
  for _, edit in ipairs(item.edits) do
    text = text .. documents.between(buf, to, documents.locOf(buf, edit.range.start)) .. edit.newText:gsub("\r\n?", "\n")
    to = documents.locOf(buf, edit.range["end"])
  end
  return { text = text, from = from, to = to }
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

local function askForNextEdit(pane)
  local buf, edits = pane.Buf, editsOf(pane.Buf)
  local function isUnchanged()
    return documents.editable(micro.CurPane()) and micro.CurPane().Buf.AbsPath == buf.AbsPath and editsOf(buf) == edits
  end
  micro.After(NEXT_EDIT_MS * time.Millisecond, function()
    if server.ready and isUnchanged() then
      nextEdit.ask(micro.CurPane(), false)
    end
  end)
end

local function askHere(pane, method, more, answered)
  if not server.ready or pane.Cursor:HasSelection() or pane.Buf:NumCursors() > 1 then
    return
  end
  documents.sync(pane.Buf)
  local place = placeOf(pane)
  server.request(method, "{" .. documents.cursor(pane) .. more .. "}", function(result)
    local now = micro.CurPane()
    if result and documents.editable(now) and placeOf(now) == place and not micro.InfoBar().HasPrompt then
      answered(now, result.items)
    end
  end)
end

local function ask(pane, kind)
  askHere(pane, "textDocument/inlineCompletion", ',"context":{"triggerKind":' .. kind .. "}", function(now, items)
    if kind == AUTOMATIC and isShownIn(now) and shown.items then -- the user has chosen this one
      return
    end
    answeredAt = placeOf(now)
    hide()
    if items[1] then
      show(now, suggestionOf(now, items[1]))
    end
    nextEdit.announce(now)
  end)
end

local function onRefresh(items)
  local pane = micro.CurPane()
  local isForHere = isShownIn(pane) and answeredAt == shown.place and not shown.items
  if isForHere and items[1] and not micro.InfoBar().HasPrompt then
    show(pane, suggestionOf(pane, items[1]))
  end
end

local function askSoon(pane)
  local place = placeOf(pane)
  micro.After(math.floor(#(documents.sent[pane.Buf.AbsPath] or "") / BYTES_PER_MS) * time.Millisecond, function()
    if documents.editable(micro.CurPane()) and placeOf(micro.CurPane()) == place then
      ask(micro.CurPane(), AUTOMATIC)
    end
  end)
end

-- Typing may begin there, so the server gets its model ready.
local function reportRest(pane)
  local place = placeOf(pane)
  micro.After(REST_MS * time.Millisecond, function()
    local now = micro.CurPane()
    if server.ready and documents.editable(now) and placeOf(now) == place and now.Buf.Settings["lspai.automatic"] then
      documents.sync(now.Buf)
      server.notify("lspAi/cursor", "{" .. documents.cursor(now) .. "}")
    end
  end)
end

local function onReady(status)
  documents.sent = {}
  control.started(status)
  local pane = micro.CurPane()
  if documents.editable(pane) then
    documents.sync(pane.Buf)
    if pane.Buf:Modified() and pane.Buf.Settings["lspai.automatic"] then
      ask(pane, AUTOMATIC)
    else
      reportRest(pane)
    end
  end
end

function onAnyEvent()
  accepted = false
  local pane = micro.CurPane()
  if not documents.editable(pane) or placeOf(pane) == seen.place then
    return
  end
  local edited = seen.path == pane.Buf.AbsPath and seen.edits ~= editsOf(pane.Buf)
  local wasReviewing = seen.isReviewing -- a suggestion would cover the review's message
  seen = { edits = editsOf(pane.Buf), place = placeOf(pane), path = pane.Buf.AbsPath }
  if shown and shown.place ~= seen.place then
    hide()
  end
  server.start()
  if edited then
    nextEdit.clear()
  end
  nextEdit.announce(pane)
  if edited and not wasReviewing and pane.Buf.Settings["lspai.automatic"] then
    askSoon(pane)
    askForNextEdit(pane)
    return
  end
  if server.ready and not documents.sent[seen.path] then
    documents.sync(pane.Buf)
  end
  reportRest(pane)
end

-- Typing along, or taking a part, shrinks the preview without waiting for the server.
local function showRest(pane, text, covered)
  local x, y = pane.Cursor.X, pane.Cursor.Y
  show(pane, { text = text, from = { X = x, Y = y }, to = { X = x + covered, Y = y } })
end

function preRune(pane, rune)
  seen.isReviewing = review.key(pane, rune)
  if seen.isReviewing then
    return false
  end
  local x, y = pane.Cursor.X, pane.Cursor.Y
  local follows = isShownIn(pane) and shown.from.X == x and shown.to.Y == y and shown.text:sub(1, #rune) == rune
  seen.following = follows and { text = shown.text:sub(#rune + 1), size = #pane.Buf:Line(y) + #rune, covered = shown.to.X - x }
end

function onRune(pane)
  local following = seen.following
  seen.following = nil
  if following and following.text ~= "" and #pane.Buf:Line(pane.Cursor.Y) == following.size then
    showRest(pane, following.text, following.covered)
  end
end

local function insert(pane, pattern)
  if not isShownIn(pane) or pane.Cursor:HasSelection() then
    return false
  end
  local text, from, to = shown.text:match(pattern) or shown.text, shown.from, shown.to
  local rest, closers = shown.text:sub(#text + 1), 0
  local isOnOneLine = to.Y == pane.Cursor.Y
  if rest ~= "" and not text:find(documents.between(pane.Buf, pane.Cursor, to), 1, true) then
    closers = to.X - pane.Cursor.X -- this part stops short of them
    to = { X = pane.Cursor.X, Y = pane.Cursor.Y }
  end
  hide()
  if server.ready then
    documents.sync(pane.Buf) -- or the last keys would count as accepted too
  end
  documents.replace(pane.Buf, from, to, text)
  pane:Relocate()
  if rest ~= "" and isOnOneLine then
    showRest(pane, rest, closers)
  end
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
  return documents.editable(pane) and nextEdit.step(pane)
end

function applyAllNextEdits(pane)
  return documents.editable(pane) and nextEdit.applyAll(pane)
end

function trigger(pane)
  if documents.editable(pane) then
    ask(pane, INVOKED)
  end
  return true
end

function nextCandidate(pane)
  local function step(now, items, index)
    if items[1] then
      show(now, suggestionOf(now, items[index % #items + 1]), items, index % #items + 1)
    else
      micro.InfoBar():Message("lsp-ai: there is no suggestion here")
    end
  end
  if isShownIn(pane) and shown.items then
    step(pane, shown.items, shown.index)
  elseif documents.editable(pane) then
    askHere(pane, "lspAi/candidates", "", function(now, items)
      step(now, items, isShownIn(now) and (shown.index or 1) or 0)
    end)
  end
  return true
end

-- What is asked for while the server starts waits for it, unless the user has gone elsewhere by then.
local function whenReady(pane, work, words)
  server.whenReady(function()
    if panes.is(pane, micro.CurPane()) then
      work(pane, words)
    end
  end)
  return true
end

local function withChatModel(work)
  return function(pane, words)
    control.withChatModel(function()
      work(pane, words)
    end)
  end
end

local function startRewrite(pane, words)
  if documents.editable(pane) then
    return whenReady(pane, withChatModel(review.start), words)
  end
  micro.InfoBar():Error("lsp-ai: only a writable buffer with a file name can be rewritten")
  return true
end

function rewrite(pane)
  return startRewrite(pane, "")
end

function chat(pane)
  return whenReady(pane, withChatModel(conversation.start), "")
end

function preInsertNewline(pane)
  return not (conversation.holds(pane) and chat(pane))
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
  conversation.stop(pane)
  if review.key(pane, "q") then
    return false
  elseif shown and documents.editable(pane) then
    server.notify("lspAi/dismiss", "{" .. documents.field(pane.Buf) .. "}}")
    hide()
    nextEdit.announce(pane)
  else
    nextEdit.clear()
  end
end

function onSave(pane)
  if server.ready and documents.editable(pane) then
    documents.sync(pane.Buf)
    server.notify("textDocument/didSave", "{" .. documents.field(pane.Buf) .. "}}")
  end
end

function preQuit(pane)
  review.closing(pane)
  conversation.closing(pane)
  if pane.Buf and documents.sent[pane.Buf.AbsPath] then
    documents.sent[pane.Buf.AbsPath] = nil
    server.notify("textDocument/didClose", "{" .. documents.field(pane.Buf) .. "}}")
  end
end

local function command(pane, args)
  local words = {}
  for index = 2, #args do
    words[index - 1] = args[index]
  end
  local name, rest = #args > 0 and args[1] or "", table.concat(words, " ")
  if name == "rewrite" then
    startRewrite(pane, rest)
  elseif name == "chat" then
    whenReady(pane, withChatModel(conversation.start), rest)
  elseif name == "apply" then
    whenReady(pane, conversation.applyCode)
  elseif name == "commit" and documents.editable(pane) then
    whenReady(pane, withChatModel(conversation.commitMessage))
  elseif name == "status" then
    whenReady(pane, control.status)
  elseif name == "log" then
    control.log(pane)
  elseif (name == "off" or name == "on") and (rest == "" or rest == "buffer") then
    hide()
    nextEdit.clear()
    control.switch(name == "on", rest == "buffer" and pane.Buf or nil)
  elseif name == "toggle" then

    local on = not pane.Buf.Settings["lspai.automatic"]
    pane.Buf:SetOptionNative("lspai.automatic", on)
    micro.InfoBar():Message("lsp-ai: automatic suggestions are " .. (on and "on" or "off") .. " in this buffer")
  elseif name == "restart" then
    server.restart()
    server.whenReady(function()
      micro.InfoBar():Message("lsp-ai: restarted")
    end)
  else
    micro.InfoBar():Error("usage: lspai rewrite|chat [TEXT], lspai off|on [buffer], lspai apply|commit|status|log|restart|toggle")
  end
end

function preinit()
  config.RegisterGlobalOption("lspai", "command", DEFAULT_COMMAND)
  config.RegisterGlobalOption("lspai", "config", "")
  config.RegisterCommonOption("lspai", "automatic", true)
end

function init()
  server.onProgress, server.onReady = onProgress, onReady
  server.onRefresh = onRefresh
  config.MakeCommand("lspai", command, config.NoComplete)
  config.AddRuntimeFile("lspai", config.RTHelp, "help/lspai.md")
  config.TryBindKey("Alt-l", "lua:lspai.acceptLine", false)
  config.TryBindKey("Alt-w", "lua:lspai.acceptWord", false)
  config.TryBindKey("Alt-j", "lua:lspai.acceptNextEdit", false)
  config.TryBindKey("Alt-J", "lua:lspai.applyAllNextEdits", false)
  config.TryBindKey("Alt-i", "lua:lspai.trigger", false)
  config.TryBindKey("Alt-o", "lua:lspai.nextCandidate", false)
  config.TryBindKey("Alt-r", "lua:lspai.rewrite", false)
  config.TryBindKey("Alt-h", "lua:lspai.chat", false)
end

function postinit()
  onAnyEvent()
end
