-- A rewrite's diff in a split. The code changes only when its last change has been decided.
local micro = import("micro")

review = {}
local KEYS = "y: accept, n: reject, a: accept the rest, r: refine, q: discard"
local open -- { pane, source, selection, linesThen, earlier, instruction, lines, at, request }

local function isChange(line)
  return line and line:sub(1, 1) ~= " "
end

local function textOf(lines)
  local kept = {}
  for _, line in ipairs(lines) do
    if line:sub(1, 1) ~= "-" then
      kept[#kept + 1] = line:sub(2)
    end
  end
  return table.concat(kept, "\n")
end

local function starts(lines)
  local found = {}
  for row, line in ipairs(lines) do
    if isChange(line) and not isChange(lines[row - 1]) then
      found[#found + 1] = row
    end
  end
  return found
end

function review.closing(pane)
  if open and (panes.is(pane, open.pane) or panes.is(pane, open.source)) then
    server.cancel(open.request)
    open = nil
  end
end

local function close(message)
  local was = open
  review.closing(was.pane)
  if panes.isOurs(was.pane) and panes.focus(was.source) and panes.focus(was.pane) then -- the last pane would end micro
    was.pane:ForceQuit()
  end
  panes.focus(was.source)
  micro.InfoBar():Message(message)
end

local function selectionNow()
  local selection = open.source.Buf == open.selection.buf and documents.found(open.selection, open.linesThen)
  if not selection then
    micro.InfoBar():Error("lsp-ai: the selected text has changed, so it was left as it is; q closes this")
  end
  return selection
end

local function finish()
  local text = textOf(open.lines)
  if text == open.selection.text then
    return close("lsp-ai: nothing was changed")
  end
  local selection, source = selectionNow(), open.source
  if selection then
    close("lsp-ai: the rewrite is in place")
    source.Cursor:ResetSelection()
    documents.replace(selection.buf, selection.from, selection.to, text)
    source:Relocate()
  end
end

-- `at` counts the changes that are left, and those before it have been accepted.
local function draw()
  local rows = starts(open.lines)
  local row, shown = rows[open.at], {}
  for index, line in ipairs(open.lines) do
    if index == row then
      shown[#shown + 1] = ("@@ change %d/%d @@ %s"):format(open.at + open.rejected, #rows + open.rejected, KEYS)
    end
    shown[#shown + 1] = line
  end
  panes.fill(open.pane, table.concat(shown, "\n"), (row or 1) - 1)
  open.pane:Center()
  return row
end

local function ask(instruction, earlier)
  local selection, this = selectionNow(), open
  if not selection then
    return
  end
  documents.sync(selection.buf)
  panes.fill(this.pane, "Rewriting… q stops it.", 0)
  local params = '{%s,"instruction":%s,"earlier":[%s],"diff":true}'
  params = params:format(documents.range(selection), quote(instruction), table.concat(earlier, ","))
  this.request = server.request("lspAi/rewrite", params, function(result, problem)
    this.request = nil
    if result then
      this.lines, this.at, this.rejected, this.instruction, this.earlier = result.diff, 1, 0, instruction, earlier
    end
    if not this.lines then
      close("")
    elseif not draw() and result then
      micro.InfoBar():Message("lsp-ai: the model changed nothing; r refines, q closes")
    end
    if problem then
      micro.InfoBar():Error("lsp-ai: " .. problem)
    end
  end)
end

local function refine(instruction)
  local earlier = { unpack(open.earlier) }
  earlier[#earlier + 1] = '{"instruction":' .. quote(open.instruction) .. ',"text":' .. quote(textOf(open.lines)) .. "}"
  ask(instruction, earlier)
end

local function reject()
  local first, lines, isInside = starts(open.lines)[open.at], {}, false
  for row, line in ipairs(open.lines) do
    isInside = row == first or (isInside and isChange(line))
    if not isInside or line:sub(1, 1) == "-" then
      lines[#lines + 1] = isInside and " " .. line:sub(2) or line
    end
  end
  open.lines, open.rejected = lines, open.rejected + 1
end

local function prompt(done)
  micro.InfoBar():Prompt("Instruction: ", "", "lspai-rewrite", nil, function(text, cancelled)
    if not cancelled and text:find("%S") then
      done(text)
    end
  end)
end

-- Whether the key was for the review.
function review.key(pane, key)
  if not (open and panes.is(pane, open.pane) and panes.isOurs(pane)) then
    return false
  elseif key == "q" then
    close("lsp-ai: nothing was changed")
  elseif open.request then
    return true
  elseif key == "r" then
    prompt(refine)
  elseif key == "a" then
    finish()
  elseif key == "y" or key == "n" then
    if key == "y" then
      open.at = open.at + 1
    else
      reject()
    end
    if not draw() then
      finish()
    end
  end
  return true
end

-- The split opens at once, so that a late reply never takes the keys from under the user.
function review.start(pane, instruction)
  local function begin(text)
    if open then
      close("")
      panes.focus(pane)
    end
    open = { source = pane, selection = documents.selection(pane, true), linesThen = pane.Buf:LinesNum() }
    open.pane = panes.open(pane, "lsp-ai rewrite", "patch")
    ask(text, {})
  end
  if instruction ~= "" then
    begin(instruction)
  else
    prompt(begin)
  end
end
