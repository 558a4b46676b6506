-- A stretch of a buffer that the user has pointed at. It moves with the text around it.
local api = vim.api
local namespace = api.nvim_create_namespace('lsp-ai.region')
local Region = {}
Region.__index = Region

local function line(buf, row)
  return api.nvim_buf_get_lines(buf, row, row + 1, false)[1] or ''
end

function Region.new(buf, row, col, end_row, end_col)
  local id = api.nvim_buf_set_extmark(buf, namespace, row, col, { end_row = end_row, end_col = end_col, strict = false })
  return setmetatable({ buf = buf, id = id }, Region)
end

local function of_lines(first, last)
  local buf = api.nvim_get_current_buf()
  return Region.new(buf, first - 1, 0, last - 1, #line(buf, last - 1))
end

local function between(from, to, mode)
  local spans = vim.fn.getregionpos(from, to, { type = mode, eol = true })
  local first, last = spans[1][1], spans[#spans][2]
  if mode ~= 'v' then
    return of_lines(first[2], last[2])
  end
  local buf = api.nvim_get_current_buf()
  local text = line(buf, last[2] - 1)
  local end_col = math.min(#text, last[3])
  end_col = end_col + (end_col > 0 and vim.str_utf_end(text, end_col) or 0)
  return Region.new(buf, first[2] - 1, math.min(first[3] - 1, #line(buf, first[2] - 1)), last[2] - 1, end_col)
end

--- The selection, which ends, or a command's `range` of { first, last } lines. Else nil.
function Region.selected(range)
  local mode = api.nvim_get_mode().mode
  if range then
    local is_selection = vim.fn.line("'<") == range[1] and vim.fn.line("'>") == range[2] and vim.fn.visualmode() == 'v'
    local was_typed_as_numbers = vim.fn.histget(':'):match('^[%d.%%$].*LspAi')
    if is_selection and not was_typed_as_numbers then
      return between(vim.fn.getpos("'<"), vim.fn.getpos("'>"), 'v')
    end
    return of_lines(range[1], range[2])
  elseif mode:match('^[vV\22]') then
    local region = between(vim.fn.getpos('v'), vim.fn.getpos('.'), mode:sub(1, 1))
    vim.cmd('normal! \27')
    return region
  end
end

function Region.of_range(buf, range, encoding)
  local function byte(position)
    return vim.str_byteindex(line(buf, position.line), encoding, position.character, false)
  end
  return Region.new(buf, range.start.line, byte(range.start), range['end'].line, byte(range['end']))
end

function Region.current_line()
  return of_lines(vim.fn.line('.'), vim.fn.line('.'))
end

function Region.cursor(win)
  local row, col = unpack(api.nvim_win_get_cursor(win))
  return Region.new(api.nvim_win_get_buf(win), row - 1, col, row - 1, col)
end

--- Its start and end as rows and bytes, or nil if the buffer has gone.
function Region:place()
  local mark = api.nvim_buf_is_loaded(self.buf) and api.nvim_buf_get_extmark_by_id(self.buf, namespace, self.id, { details = true })
  if mark and mark[1] then
    local last = api.nvim_buf_line_count(self.buf) - 1
    local row, col = math.min(mark[1], last), mark[2]
    local end_row, end_col = math.min(mark[3].end_row, last), mark[3].end_row > last and #line(self.buf, last) or mark[3].end_col
    if end_row < row or (end_row == row and end_col < col) then
      end_row, end_col = row, col
    end
    return row, math.min(col, #line(self.buf, row)), end_row, math.min(end_col, #line(self.buf, end_row))
  end
end

--- Such as `main.py:3-7`.
function Region:name()
  local row, _, end_row = self:place()
  local file = vim.fs.basename(api.nvim_buf_get_name(self.buf))
  return ('%s:%d%s'):format(file ~= '' and file or '[No Name]', row + 1, end_row > row and '-' .. end_row + 1 or '')
end

function Region:release()
  if api.nvim_buf_is_valid(self.buf) then
    api.nvim_buf_del_extmark(self.buf, namespace, self.id)
  end
end

return Region
