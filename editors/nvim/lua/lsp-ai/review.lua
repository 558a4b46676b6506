-- The window in which a rewrite is read, as a diff.
local api = vim.api
local namespace = api.nvim_create_namespace('lsp-ai.review')
local Review = {}
Review.__index = Review

local LEGEND = 'y accept  n reject  a accept the rest  q reject the rest  u undo  r refine'
local GROUPS = {
  undecided = { ['-'] = 'Removed', ['+'] = 'Added' },
  accepted = { ['-'] = 'Comment', ['+'] = 'Added' },
  rejected = { ['-'] = 'Comment', ['+'] = 'Comment' },
}

--- `keys` maps a key to a function, and `closed` is called however the window goes.
function Review.open(source, keys, closed)
  local buf = api.nvim_create_buf(false, true)
  vim.bo[buf].bufhidden, vim.bo[buf].modifiable, vim.bo[buf].tabstop = 'wipe', false, vim.bo[source].tabstop
  local win = api.nvim_open_win(buf, true, { split = 'below', height = 3 })
  vim.bo[buf].filetype = 'lsp-ai-review'
  for option, value in pairs({ winbar = LEGEND, number = false, relativenumber = false, foldenable = false, wrap = true }) do
    vim.wo[win][0][option] = value
  end
  for lhs, action in pairs(keys) do
    vim.keymap.set('n', lhs, action, { buffer = buf, nowait = true })
  end
  api.nvim_create_autocmd('BufWipeout', { buffer = buf, callback = closed })
  return setmetatable({ buf = buf, rows = {} }, Review)
end

function Review:write(lines)
  vim.bo[self.buf].modifiable = true
  api.nvim_buf_clear_namespace(self.buf, namespace, 0, -1)
  api.nvim_buf_set_lines(self.buf, 0, -1, false, lines)
  vim.bo[self.buf].modifiable = false
  for _, win in ipairs(vim.fn.win_findbuf(self.buf)) do
    api.nvim_win_set_height(win, math.max(api.nvim_win_get_height(win), math.min(#lines + 1, math.floor(vim.o.lines * 0.6))))
  end
end

--- `view` is the server's answer.
function Review:draw(title, view)
  local lines = { title }
  local groups = { 'Title' }
  self.rows = {}
  for _, line in ipairs(view.lines) do
    local verdict = view.verdicts[line.hunk]
    if verdict and not self.rows[line.hunk] then
      local label = verdict == 'undecided' and '' or verdict .. ' '
      table.insert(lines, ('@@ %d/%d %s@@'):format(line.hunk, #view.verdicts, label))
      groups[#lines] = 'Title'
      self.rows[line.hunk] = #lines
    end
    table.insert(lines, line.text)
    groups[#lines] = verdict and GROUPS[verdict][line.text:sub(1, 1)]
  end
  self:write(lines)
  for row, group in pairs(groups) do
    api.nvim_buf_set_extmark(self.buf, namespace, row - 1, 0, { end_col = #lines[row], hl_group = group })
  end
end

--- The number of the hunk that the cursor is in or under.
function Review:hunk()
  local number = 1
  while self.rows[number + 1] and self.rows[number + 1] <= vim.fn.line('.') do
    number = number + 1
  end
  return number
end

function Review:go_to(number)
  for _, win in ipairs(self.rows[number] and vim.fn.win_findbuf(self.buf) or {}) do
    api.nvim_win_set_cursor(win, { self.rows[number], 0 })
    api.nvim_win_call(win, function()
      if vim.fn.line('w$') < (self.rows[number + 1] or vim.fn.line('$')) then
        vim.cmd('normal! zt')
      end
    end)
  end
end

function Review:close()
  if api.nvim_buf_is_valid(self.buf) then
    api.nvim_buf_delete(self.buf, { force = true })
  end
end

return Review
