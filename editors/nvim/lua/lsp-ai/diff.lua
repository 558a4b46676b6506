-- Draws an LSP text edit in place: what goes is struck out, and what comes stands beside it, word by word.
local api = vim.api
local M = {}

local function words(text)
  local found, at = {}, 1
  while at <= #text do
    local word = text:match('^[%w_\128-\255]+', at) or text:match('^[ \t]+', at) or text:sub(at, at)
    found[#found + 1], at = word, at + #word
  end
  return found
end

local function listed(tokens)
  return table.concat(vim.tbl_map(function(token)
    return (token == '\n' and '\\n' or token) .. '\n'
  end, tokens))
end

local function after(row, col, text)
  local lines = vim.split(text, '\n', { plain = true })
  return row + #lines - 1, (#lines == 1 and col or 0) + #lines[#lines]
end

local function byte_of(buf, position, encoding)
  local line = api.nvim_buf_get_lines(buf, position.line, position.line + 1, false)[1]
  if not line then
    local last = api.nvim_buf_line_count(buf) - 1
    return last, #api.nvim_buf_get_lines(buf, last, last + 1, true)[1]
  end
  return position.line, vim.str_byteindex(line, encoding, position.character, false)
end

--- Lines above a window's first line stay out of sight until it is scrolled to them.
function M.reveal_above(buf, row, count)
  if buf == api.nvim_get_current_buf() and vim.fn.line('w0') == row + 1 then
    vim.fn.winrestview({ topfill = count })
  end
end

local function draw_insertion(buf, namespace, row, col, text)
  local lines = vim.tbl_map(function(line)
    return { { line, 'LspAiInserted' } }
  end, vim.split(text, '\n', { plain = true }))
  if col == 0 and text:sub(-1) == '\n' then
    table.remove(lines)
    api.nvim_buf_set_extmark(buf, namespace, row, 0, { virt_lines = lines, virt_lines_above = true })
    return M.reveal_above(buf, row, #lines)
  end
  api.nvim_buf_set_extmark(buf, namespace, row, col, { virt_text = table.remove(lines, 1), virt_text_pos = 'inline', virt_lines = lines })
end

--- Returns the row and byte at which the edit starts.
function M.draw(buf, namespace, edit, encoding)
  local row, col = byte_of(buf, edit.range.start, encoding)
  local last_row, last_col = byte_of(buf, edit.range['end'], encoding)
  local old = words(table.concat(api.nvim_buf_get_text(buf, row, col, last_row, last_col, {}), '\n'))
  local new = words(edit.newText)
  for _, hunk in ipairs(vim.text.diff(listed(old), listed(new), { result_type = 'indices' })) do
    local first, count, new_first, new_count = unpack(hunk)
    local kept = count == 0 and first or first - 1
    local start_row, start_col = after(row, col, table.concat(old, '', 1, kept))
    local end_row, end_col = after(start_row, start_col, table.concat(old, '', kept + 1, kept + count))
    if count > 0 then
      api.nvim_buf_set_extmark(buf, namespace, start_row, start_col, { end_row = end_row, end_col = end_col, hl_group = 'LspAiRemoved' })
    end
    if new_count > 0 then
      draw_insertion(buf, namespace, end_row, end_col, table.concat(new, '', new_first, new_first + new_count - 1))
    end
  end
  return row, col
end

return M
