-- The next edit: a mark in the gutter, and its change in the info bar unless a suggestion is there.
local buffer = import("micro/buffer")
local micro = import("micro")
local util = import("micro/util")

nextEdit = {}
local OWNER, NEAR_LINES = "lspai", 3
local offer -- { buf, text, edits, message }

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

function nextEdit.show(pane, edits)
  nextEdit.clear()
  if edits[1] then
    local line, title = edits[1].range.start.line + 1, edits[1].command.title
    offer = { buf = pane.Buf, text = util.String(pane.Buf:Bytes()), edits = edits, message = "Alt-j: line " .. line .. ": " .. title }
    pane.Buf:AddMessage(buffer.NewMessageAtLine(OWNER, offer.message, line, buffer.MTInfo))
    nextEdit.announce(pane)
  end
end


local function send(name)
  local id = offer.edits[1].command.arguments[1]
  nextEdit.clear()
  server.request("workspace/executeCommand", '{"command":' .. quote(name) .. ',"arguments":[' .. quote(id) .. "]}", function() end)
end

-- Jumps to an edit that is not near, and accepts one that is.
function nextEdit.step(pane)
  local buf = pane.Buf
  if not (offer and offer.buf.AbsPath == buf.AbsPath and offer.text == util.String(buf:Bytes())) then
    return false
  end
  local edits = offer.edits
  local first = documents.locOf(buf, edits[1].range.start)
  local isNear = math.abs(first.Y - pane.Cursor.Y) <= NEAR_LINES
  pane.Cursor:ResetSelection()
  pane:GotoLoc(first)
  if isNear then
    send(edits[1].command.command)
    for index = #edits, 1, -1 do
      local range = edits[index].range
      buf:Replace(documents.locOf(buf, range.start), documents.locOf(buf, range["end"]), (edits[index].text:gsub("\r\n?", "\n")))
    end
  end
  return true
end

function nextEdit.dismiss()
  if offer then
    send("lsp-ai.dismissNextEdit")
  end
end
