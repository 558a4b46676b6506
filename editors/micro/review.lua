-- A rewrite's diff in a split. The code changes only when its last change has been decided.
local micro = import("micro")

review = {}
local KEYS = "y: accept, n: reject, a: accept the rest, r: refine, q: discard"
local STEPS = { y = "accept", n = "reject", a = "acceptRest" }
local open -- { id, pane, source, selection, linesThen, view, request }; the server holds the verdicts
local count = 0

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

local function finish(text)
  if text == open.selection.text then
    return close("lsp-ai: nothing was changed")
  end
  local selection = selectionNow()
  local source = open.source
  if selection then
    close("lsp-ai: the rewrite is in place")
    source.Cursor:ResetSelection()
    documents.replace(selection.buf, selection.from, selection.to, text)
    source:Relocate()
  end
end

-- A rejected change is drawn as the old code.
local function draw()
  local view = open.view
  local shown = {}
  local top
  for _, line in ipairs(view.lines) do
    if line.hunk == view.current and not top and not view.result then
      top = #shown
      shown[#shown + 1] = ("@@ change %d/%d @@ %s"):format(view.current, #view.verdicts, KEYS)
    end
    if view.verdicts[line.hunk] ~= "rejected" then
      shown[#shown + 1] = line.text
    elseif line.text:sub(1, 1) == "-" then
      shown[#shown + 1] = " " .. line.text:sub(2)
    end
  end
  panes.fill(open.pane, table.concat(shown, "\n"), top or 0)
  open.pane:Center()
end

-- `code` is reviewed as it is, in place of a model's reply.
local function ask(instruction, code)
  local selection = selectionNow()
  local this = open
  if not selection then
    return
  end
  documents.sync(selection.buf)
  panes.fill(this.pane, "Rewriting… q stops it.", 0)
  local params = ('{"id":"%d",%s,"instruction":%s%s}'):format(this.id, documents.range(selection), quote(instruction), code and ',"code":' .. quote(code) or "")
  this.request = server.request("lspAi/review", params, function(view, problem)
    this.request = nil
    this.view = view or this.view
    if this.view then
      draw()
    else
      close("")
    end
    if problem then
      micro.InfoBar():Error("lsp-ai: " .. problem)
    end
  end)
end

local function step(name)
  local this = open
  server.request("lspAi/reviewStep", ('{"id":"%d","step":"%s"}'):format(this.id, name), function(view, problem)
    if open ~= this then
      return
    elseif problem then
      return micro.InfoBar():Error("lsp-ai: " .. problem)
    end
    this.view = view
    if not this.request then
      draw()
    end
    if view.result then
      finish(view.result.text)
    end
  end)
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
    prompt(ask)
  elseif STEPS[key] then
    step(STEPS[key])
  end
  return true
end

-- The split opens at once, so that a late reply never takes the keys from under the user.
function review.begin(pane, selection, instruction, code)
  if open then
    close("")
  end
  panes.focus(pane)
  count = count + 1
  open = { id = count, source = pane, selection = selection, linesThen = pane.Buf:LinesNum() }
  open.pane = panes.open(pane, "lsp-ai rewrite", "patch")
  ask(instruction, code)
end

function review.start(pane, instruction)
  local function begin(text)
    review.begin(pane, documents.selection(pane, true), text)
  end
  if instruction ~= "" then
    begin(instruction)
  else
    prompt(begin)
  end
end
