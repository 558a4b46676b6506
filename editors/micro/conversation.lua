-- A chat in a split. Messages are typed in the info bar.
local micro = import("micro")

conversation = {}
local open -- { id, pane, page, selection, linesThen, request }; the server holds the turns
local count = 0

function conversation.holds(pane)
  return open and panes.is(pane, open.pane) and panes.isOurs(pane)
end

function conversation.closing(pane)
  if conversation.holds(pane) then
    server.cancel(open.request)
    open = nil
  elseif open and open.selection and pane.Buf == open.selection.buf then
    open.selection = nil
  end
end

local function finish(ending)
  open.request = nil
  panes.append(open.pane, "\n\n(" .. ending .. ")")
end

function conversation.stop(pane)
  if conversation.holds(pane) and open.request then
    server.cancel(open.request)
    finish("Stopped. Enter writes the next message.")
  end
end

-- If the selected text has changed, the model sees the code around where it began.
local function subject()
  local was = open.selection
  if not was then
    return ""
  end
  documents.sync(was.buf)
  local top = { X = 0, Y = math.min(was.from.Y, was.buf:LinesNum() - 1) }
  return "," .. documents.range(documents.found(was, open.linesThen) or { buf = was.buf, from = top, to = top })
end

local function send(text)
  conversation.stop(open.pane)
  local params = '{"id":"%d","continues":%s,"message":%s%s}'
  params = params:format(open.id, tostring(open.page ~= ""), quote(text), subject())
  local head = open.page .. (open.page ~= "" and "\n\n" or "") .. "## You\n\n" .. text .. "\n\n## lsp-ai\n\n"
  open.page = head
  panes.fill(open.pane, head)
  open.request = server.request("lspAi/chat", params, function(result, problem)
    if result then
      open.page = head .. result.text
      panes.fill(open.pane, open.page)
    end
    finish(problem or "Enter writes the next message.")
  end, function(piece)
    open.page = open.page .. piece.text
    panes.append(open.pane, piece.text)
  end)
end

-- From a file, the chat turns to its selection or cursor.
function conversation.start(pane, text)
  local function begin(said)
    if not (open and panes.isOurs(open.pane) and panes.focus(open.pane)) then
      server.cancel(open and open.request)
      count = count + 1
      open = { id = count, pane = panes.open(pane, "lsp-ai chat", "markdown"), page = "" }
    end
    if documents.editable(pane) then
      open.selection, open.linesThen = documents.selection(pane), pane.Buf:LinesNum()
    end
    send(said)
  end
  if text ~= "" then
    return begin(text)
  end
  micro.InfoBar():Prompt("Message: ", "", "lspai-chat", nil, function(said, cancelled)
    if not cancelled and said:find("%S") then
      begin(said)
    end
  end)
end
