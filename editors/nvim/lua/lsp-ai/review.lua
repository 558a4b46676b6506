-- A rewrite, read in its place: a window that covers the code's own, with the whole file and the changes in it.
local api = vim.api
local namespace = api.nvim_create_namespace('lsp-ai.review')
local Review = {}
Review.__index = Review

local LEGEND = 'y accept  n reject  a accept the rest  q reject the rest  u undo  r refine'
local GROUPS = { ['-'] = { 'LspAiRemovedLine', 'LspAiRemovedWord' }, ['+'] = { 'LspAiInsertedLine', 'LspAiInsertedWord' } }
local DROPPED = { accepted = '-', rejected = '+' }

--- Without a file type, which would start the user's plugins and servers for it.
local function colour_like(buf, source)
  local language = vim.treesitter.highlighter.active[source] and vim.treesitter.language.get_lang(vim.bo[source].filetype)
  if not (language and pcall(vim.treesitter.start, buf, language)) then
    vim.bo[buf].syntax = vim.bo[source].syntax
  end
end

--- `keys` maps a key to a function, and `closed` is called however the window goes.
function Review.open(source, source_win, keys, closed)
  local buf = api.nvim_create_buf(false, true)
  vim.bo[buf].bufhidden, vim.bo[buf].modifiable, vim.bo[buf].tabstop = 'wipe', false, vim.bo[source].tabstop
  local top = api.nvim_win_call(source_win, vim.fn.winsaveview).topline
  api.nvim_set_current_win(source_win) -- the new window takes its options
  local win = api.nvim_open_win(buf, true, {
    relative = 'win',
    win = source_win,
    row = 0,
    col = 0,
    width = api.nvim_win_get_width(source_win),
    height = math.max(2, vim.fn.winheight(source_win)),
    border = 'none',
    zindex = 40,
  })
  vim.bo[buf].filetype = 'lsp-ai-review'
  colour_like(buf, source)
  local options = { winbar = LEGEND, signcolumn = 'yes', foldenable = false, wrap = true, winhighlight = 'NormalFloat:Normal' }
  for option, value in pairs(options) do
    vim.wo[win][0][option] = value
  end
  for lhs, action in pairs(keys) do
    vim.keymap.set('n', lhs, action, { buffer = buf, nowait = true })
  end
  api.nvim_create_autocmd('BufWipeout', { buffer = buf, callback = closed })
  return setmetatable({ buf = buf, source = source, top = top, rows = {} }, Review)
end

function Review:write(lines)
  vim.bo[self.buf].modifiable = true
  api.nvim_buf_clear_namespace(self.buf, namespace, 0, -1)
  api.nvim_buf_set_lines(self.buf, 0, -1, false, lines)
  vim.bo[self.buf].modifiable = false
end

function Review:label(row, text)
  api.nvim_buf_set_extmark(self.buf, namespace, row - 1, 0, { virt_text = { { ' ' .. text, 'Title' } }, virt_text_pos = 'right_align' })
end

--- The file as it is, with a note on its line `first`, counted from 0.
function Review:wait(first, note)
  self:write(api.nvim_buf_get_lines(self.source, 0, -1, false))
  self:label(first + 1, note)
  self.rows = {}
  self:show(first + 1)
end

local function mark(buf, row, line, is_dropped)
  local sign, text = line.text:sub(1, 1), line.text:sub(2)
  local line_group, word_group = unpack(is_dropped and { 'Comment', 'Comment' } or GROUPS[sign])
  api.nvim_buf_set_extmark(buf, namespace, row, 0, { sign_text = sign }) -- with a range, the next line would get it too
  api.nvim_buf_set_extmark(buf, namespace, row, 0, { end_row = row + 1, hl_group = line_group, hl_eol = true, strict = false })
  for _, span in ipairs(line.words) do
    local from, to = vim.str_byteindex(text, 'utf-32', span[1]), vim.str_byteindex(text, 'utf-32', span[2])
    api.nvim_buf_set_extmark(buf, namespace, row, from, { end_col = to, hl_group = word_group, priority = 5000 })
  end
end

--- `view` is the server's answer, which stands for the file's lines from `first` to `last`, counted from 0.
function Review:draw(view, first, last)
  local lines = api.nvim_buf_get_lines(self.source, 0, first, false)
  local above = #lines
  for _, line in ipairs(view.lines) do
    table.insert(lines, line.text:sub(2))
  end
  self:write(vim.list_extend(lines, api.nvim_buf_get_lines(self.source, last + 1, -1, false)))
  self.rows = {}
  for index, line in ipairs(view.lines) do
    local verdict = view.verdicts[line.hunk]
    if verdict then
      mark(self.buf, above + index - 1, line, DROPPED[verdict] == line.text:sub(1, 1))
    end
    if verdict and not self.rows[line.hunk] then
      self.rows[line.hunk] = above + index
      self:label(above + index, ('[%d/%d%s]'):format(line.hunk, #view.verdicts, verdict == 'undecided' and '' or ' ' .. verdict))
    end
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

--- The view stays that of the code's window for as long as the line is well inside it.
function Review:show(line)
  for _, win in ipairs(vim.fn.win_findbuf(self.buf)) do
    local is_inside = self.top <= line and line < self.top + api.nvim_win_get_height(win) * 0.6
    self.top = is_inside and self.top or math.max(1, line - 3)
    api.nvim_win_call(win, function()
      vim.fn.winrestview({ topline = self.top, lnum = line, col = 0 })
    end)
  end
end

function Review:go_to(number)
  if self.rows[number] then
    self:show(self.rows[number])
  end
end

function Review:close()
  if api.nvim_buf_is_valid(self.buf) then
    api.nvim_buf_delete(self.buf, { force = true })
  end
end

return Review
