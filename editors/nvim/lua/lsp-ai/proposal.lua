-- New lines for old ones, as hunks that are accepted or rejected one by one.
local Proposal = {}
Proposal.__index = Proposal

local function joined(lines)
  return #lines > 0 and table.concat(lines, '\n') .. '\n' or ''
end

function Proposal.new(old, new)
  local hunks = vim.tbl_map(function(hunk)
    local first, count, new_first, new_count = unpack(hunk)
    return { start = count == 0 and first or first - 1, count = count, lines = vim.list_slice(new, new_first, new_first + new_count - 1) }
  end, vim.text.diff(joined(old), joined(new), { result_type = 'indices', algorithm = 'histogram' }))
  return setmetatable({ old = old, hunks = hunks }, Proposal)
end

--- The hunks whose `verdict` is this: 'accepted', 'rejected', or nil for undecided.
function Proposal:with_verdict(verdict)
  return vim.tbl_filter(function(hunk)
    return hunk.verdict == verdict
  end, self.hunks)
end

--- Calls `kept` with each unchanged line, and `changed` with each hunk, its number and its old lines.
function Proposal:walk(kept, changed)
  local at = 0
  local function keep_until(stop)
    for row = at + 1, stop do
      kept(self.old[row])
    end
  end
  for number, hunk in ipairs(self.hunks) do
    keep_until(hunk.start)
    at = hunk.start + hunk.count
    changed(hunk, number, vim.list_slice(self.old, hunk.start + 1, at))
  end
  keep_until(#self.old)
end

function Proposal:without_rejected()
  local lines = {}
  self:walk(function(line)
    table.insert(lines, line)
  end, function(hunk, _, old)
    vim.list_extend(lines, hunk.verdict == 'rejected' and old or hunk.lines)
  end)
  return lines
end

--- Makes the accepted changes as one undo step. Returns false, and does nothing, if the old lines are not at `row`.
function Proposal:apply(buf, row)
  if not vim.deep_equal(vim.api.nvim_buf_get_lines(buf, row, row + #self.old, false), self.old) then
    return false
  end
  vim.api.nvim_buf_call(buf, function()
    vim.go.undolevels = vim.go.undolevels -- closes the undo step
    for hunk in vim.iter(self:with_verdict('accepted')):rev() do
      vim.api.nvim_buf_set_lines(buf, row + hunk.start, row + hunk.start + hunk.count, true, hunk.lines)
    end
    vim.go.undolevels = vim.go.undolevels
  end)
  return true
end

return Proposal
