-- Finding panes, and read-only splits that belong to no file.
local buffer = import("micro/buffer")
local micro = import("micro")

panes = {}

function panes.open(beside, name, filetype)
  local buf = buffer.NewBuffer("", "")
  buf.Type.Scratch, buf.Type.Readonly = true, true
  buf:SetName(name)
  buf:SetOptionNative("filetype", filetype)
  buf:SetOptionNative("softwrap", true)
  buf:SetOptionNative("wordwrap", true)
  buf:SetOptionNative("ruler", false)
  beside:HSplitIndex(buf, true)
  return micro.CurPane()
end

function panes.is(pane, other)
  return pane and other and pane:ID() == other:ID()
end

-- The `open` command puts a file of the user's into any pane.
function panes.isOurs(pane)
  return pane.Buf.Type.Scratch and pane.Buf.Path == ""
end

-- False if it has been closed.
function panes.focus(pane)
  local tabs = micro.Tabs()
  for t = 1, #tabs.List do
    for p = 1, #tabs.List[t].Panes do
      if panes.is(tabs.List[t].Panes[p], pane) then
        tabs:SetActive(t - 1)
        tabs.List[t]:SetActive(p - 1)
        return true
      end
    end
  end
  return false
end

-- The pane that has the file, in a new tab if there is none. Nil if it cannot be edited.
function panes.show(path, beside)
  local tabs, found = micro.Tabs(), nil
  for t = 1, #tabs.List do
    for p = 1, #tabs.List[t].Panes do
      local pane = tabs.List[t].Panes[p]
      found = pane.Buf and pane.Buf.AbsPath == path and pane or found
    end
  end
  if not (found and panes.focus(found)) then
    beside:NewTabCmd({ path })
  end
  local pane = micro.CurPane()
  return documents.editable(pane) and pane.Buf.AbsPath == path and pane or nil
end

-- The cursor, and so the view, follows if it was at the end.
function panes.append(pane, text)
  if panes.isOurs(pane) then
    pane.Buf.EventHandler:Insert(pane.Buf:End(), text)
    pane:Relocate()
  end
end

function panes.fill(pane, text, line)
  if panes.isOurs(pane) then
    pane.Buf.EventHandler:Replace(pane.Buf:Start(), pane.Buf:End(), text)
    pane.Cursor:ResetSelection()
    pane:GotoLoc(line and buffer.Loc(0, line) or pane.Buf:End())
  end
end
