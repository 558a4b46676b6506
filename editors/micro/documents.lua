-- The buffers that the server knows, and places in them. Its columns are bytes.
local buffer = import("micro/buffer")
local util = import("micro/util")

documents = { sent = {} } -- by path: the text that the server has

function documents.editable(pane)
  return pane and pane.Buf.Type.Kind == buffer.BTDefault and pane.Buf.Path ~= "" and not pane.Buf.Type.Readonly
end

-- Without its closing brace.
function documents.field(buf)
  return '"textDocument":{"uri":' .. quote(uriOf(buf.AbsPath))
end

function documents.sync(buf)
  local text, old, field = util.String(buf:Bytes()), documents.sent[buf.AbsPath], documents.field(buf)
  documents.sent[buf.AbsPath] = text
  if not old then
    server.notify("textDocument/didOpen", "{" .. field .. ',"languageId":' .. quote(buf:FileType()) .. ',"text":' .. quote(text) .. "}}")
    control.opened(buf)
  elseif old ~= text then
    server.notify("textDocument/didChange", "{" .. field .. '},"contentChanges":[{"text":' .. quote(text) .. "}]}")
  end
end

function documents.between(buf, from, to)
  return util.String(buf:Substr(buffer.Loc(from.X, from.Y), buffer.Loc(to.X, to.Y)))
end

function documents.position(buf, loc)
  return ('{"line":%d,"character":%d}'):format(loc.Y, #documents.between(buf, { X = 0, Y = loc.Y }, loc))
end

-- The fields of a request at the cursor.
function documents.cursor(pane)
  return documents.field(pane.Buf) .. '},"position":' .. documents.position(pane.Buf, pane.Cursor)
end

function documents.locOf(buf, position)
  return buffer.Loc(util.CharacterCountInString(buf:Line(position.line):sub(1, position.character)), position.line)
end

-- The selected range, or else the cursor's place or its whole line.
function documents.selection(pane, orLine)
  local cursor, buf = pane.Cursor, pane.Buf
  local from, to = cursor, cursor
  if cursor:HasSelection() then
    from, to = cursor.CurSelection[1], cursor.CurSelection[2]
    if from.Y > to.Y or (from.Y == to.Y and from.X > to.X) then
      from, to = to, from
    end
  elseif orLine then
    from, to = { X = 0, Y = cursor.Y }, { X = util.CharacterCountInString(buf:Line(cursor.Y)), Y = cursor.Y }
  end
  return { buf = buf, from = { X = from.X, Y = from.Y }, to = { X = to.X, Y = to.Y }, text = documents.between(buf, from, to) }
end

local function holds(buf, loc)
  return loc.Y >= 0 and loc.Y < buf:LinesNum() and loc.X <= util.CharacterCountInString(buf:Line(loc.Y))
end

-- The same selection after lines have come or gone above it. Nil if its own text has changed.
function documents.found(selection, linesThen)
  local buf = selection.buf
  for _, shift in ipairs({ 0, buf:LinesNum() - linesThen }) do
    local from, to = { X = selection.from.X, Y = selection.from.Y + shift }, { X = selection.to.X, Y = selection.to.Y + shift }
    if holds(buf, from) and holds(buf, to) and documents.between(buf, from, to) == selection.text then
      return { buf = buf, from = from, to = to, text = selection.text }
    end
  end
end

function documents.range(selection)
  local buf = selection.buf
  local from, to = documents.position(buf, selection.from), documents.position(buf, selection.to)
  return documents.field(buf) .. '},"range":{"start":' .. from .. ',"end":' .. to .. "}"
end

-- In one undo step. micro groups edits by the second of the clock, which may turn between the two.
function documents.replace(buf, from, to, text)
  local before = buf.UndoStack:Len()
  buf:Replace(buffer.Loc(from.X, from.Y), buffer.Loc(to.X, to.Y), text)
  if buf.UndoStack:Len() == before + 2 then
    buf.UndoStack.Top.Next.Value.Time = -buf.UndoStack.Top.Value.Time
  end
end
