-- The suggestion on show. It is kept with the place where it began, so that typing along needs no reply.
local api = vim.api
local M = {}
local namespace = api.nvim_create_namespace('lsp-ai')
local shown -- { buf, row, col, text, before, after, lines_below, dedent }

local function cursor()
  local row, col = unpack(api.nvim_win_get_cursor(0))
  return row - 1, col
end

local function surroundings(row, col)
  return api.nvim_get_current_line():sub(col + 1), api.nvim_buf_line_count(0) - row
end

--- What is left of the suggestion at the cursor, or nil if the text has gone another way.
function M.remaining()
  local row, col = cursor()
  if not shown or shown.buf ~= api.nvim_get_current_buf() or row < shown.row or (row == shown.row and col < shown.col) then
    return nil
  end
  if shown.dedent > 0 and (row ~= shown.row or col ~= shown.col) then
    return nil
  end
  local after, lines_below = surroundings(row, col)
  local text = table.concat(api.nvim_buf_get_text(0, shown.row, 0, row, col, {}), '\n')
  local whole = shown.before .. shown.text
  if after == shown.after and lines_below == shown.lines_below and #text < #whole and vim.startswith(whole, text) then
    return whole:sub(#text + 1)
  end
end

local function erase()
  if shown and api.nvim_buf_is_valid(shown.buf) then
    api.nvim_buf_clear_namespace(shown.buf, namespace, 0, -1)
  end
end

function M.clear()
  erase()
  shown = nil
end

function M.draw()
  local text = M.remaining()
  if not text then
    return erase()
  end
  local lines = vim.tbl_map(function(line)
    return { { line, 'LspAiGhost' } }
  end, vim.split(text, '\n', { plain = true }))
  local row, col = cursor()
  api.nvim_buf_set_extmark(0, namespace, row, col - shown.dedent, {
    id = 1, -- one mark that moves, so nothing flickers
    virt_text = table.remove(lines, 1),
    virt_text_pos = shown.dedent > 0 and 'overlay' or 'inline',
    virt_lines = lines,
    hl_mode = 'combine',
  })
end

--- `dedent` is how much of the indentation before the cursor the text replaces.
function M.show(text, dedent)
  local buf, row, col = api.nvim_get_current_buf(), cursor()
  if shown and shown.buf ~= buf then
    erase()
  end
  local after, lines_below = surroundings(row, col)
  local before = api.nvim_get_current_line():sub(1, col)
  shown = { buf = buf, row = row, col = col, text = text, before = before, after = after, lines_below = lines_below }
  shown.dedent = dedent
  M.draw()
end

--- Inserts the part of the suggestion that `part` picks. Returns whether there was one.
function M.accept(part)
  local text = M.remaining()
  if not text then
    return false
  end
  local lines, row, col = vim.split(part(text), '\n', { plain = true }), cursor()
  vim.go.undolevels = vim.go.undolevels -- closes the undo step, so that undo takes back the suggestion alone
  local start = col - shown.dedent
  api.nvim_buf_set_text(0, row, start, row, col, lines)
  api.nvim_win_set_cursor(0, { row + #lines, (#lines == 1 and start or 0) + #lines[#lines] })
  shown.col = shown.col - shown.dedent
  shown.before, shown.dedent = shown.before:sub(1, shown.col), 0
  M.draw()
  return true
end

return M
