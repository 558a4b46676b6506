-- A chat in a split. Messages are typed in the info bar.
local buffer = import("micro/buffer")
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

-- Reviews the last reply's code block, in the file that the chat is about.
function conversation.applyCode(pane)
  local buf = open and open.selection and open.selection.buf
  if not buf then
    return micro.InfoBar():Error("lsp-ai: no chat is about an open file")
  end
  server.request("lspAi/codeBlock", ('{"id":"%d"%s}'):format(open.id, subject()), function(found, problem)
    local source = found and panes.show(buf.AbsPath, pane)
    if not source then
      return micro.InfoBar():Error("lsp-ai: " .. (problem or "its file cannot be edited"))
    end
    local from, to = documents.locOf(buf, found.range.start), documents.locOf(buf, found.range["end"])
    local selection = { buf = buf, from = { X = from.X, Y = from.Y }, to = { X = to.X, Y = to.Y } }
    selection.text = documents.between(buf, from, to)
    review.begin(source, selection, "the chat's code", found.code)
  end)
end

-- It goes above whatever the file has by then.
function conversation.commitMessage(pane)
  local buf = pane.Buf
  documents.sync(buf)
  micro.InfoBar():Message("lsp-ai: writing the commit message")
  server.request("lspAi/commitMessage", "{" .. documents.field(buf) .. "}}", function(result, problem)
    if not result then
      return micro.InfoBar():Error("lsp-ai: " .. problem)
    end
    buf:Insert(buffer.Loc(0, 0), result.text)
    micro.InfoBar():Message("")
  end)
end
