-- Draws ghost text so that all of it can be read, or a sign says how much more there is.
local api = vim.api
local M = {}
local namespace = api.nvim_create_namespace('lsp-ai')
local TEXT, SIGN = 1, 2 -- marks that move, so nothing flickers
local drawn_in
local unseen = 0 -- lines at the suggestion's end that are below the window

--- In virtual text, Neovim miscounts a tab's width and leaves stale cells on the screen.
local function printable(text, before)
  if not text:find('%c') then
    return text
  end
  local tabstop, done = vim.bo.tabstop, ''
  local start = vim.fn.strdisplaywidth(before)
  for run, control in text:gmatch('(%C*)(%c?)') do
    done = done .. run
    done = done .. (control == '\t' and (' '):rep(tabstop - (start + api.nvim_strwidth(done)) % tabstop) or vim.fn.strtrans(control))
  end
  return done
end

--- Virtual lines do not wrap by themselves.
local function wrapped(chunks, width)
  local rows, room = { {} }, width
  for _, chunk in ipairs(chunks) do
    local fits = api.nvim_strwidth(chunk[1]) <= room
    for _, piece in ipairs(fits and { chunk[1] } or vim.fn.split(chunk[1], '\\zs')) do
      local cells = api.nvim_strwidth(piece)
      if cells > room then
        rows[#rows + 1], room = {}, width
      end
      room = room - cells
      table.insert(rows[#rows], { piece, chunk[2] })
    end
  end
  return rows
end

--- The rows that fit, and how many lines are not wholly among them.
local function rows_below(lines, after, width, height)
  local rows = {}
  for index = 2, #lines do
    local chunks = { { printable(lines[index], ''), 'LspAiGhost' } }
    if index == #lines and after ~= '' then
      chunks[2] = { printable(after, lines[index]), 'Normal' }
    end
    vim.list_extend(rows, wrapped(chunks, width))
    if #rows > height then
      return vim.list_slice(rows, 1, height), #lines - index + 1
    end
  end
  return rows, 0
end

local function more(count, unit)
  return ('+%d %s%s'):format(count, unit, count == 1 and '' or 's')
end

--- The start of the text that has been on the screen.
function M.readable(text)
  local lines = vim.split(text, '\n', { plain = true })
  return table.concat(lines, '\n', 1, math.max(1, #lines - unseen))
end

--- Makes room for more lines below the cursor.
function M.scroll(lines)
  local view, row = vim.fn.winsaveview(), api.nvim_win_get_cursor(0)[1]
  local room = api.nvim_win_get_height(0) - vim.fn.winline()
  vim.fn.winrestview({ topline = math.min(row, view.topline + math.max(0, lines - room)) })
end

function M.erase()
  unseen = 0
  if drawn_in and api.nvim_buf_is_valid(drawn_in) then
    api.nvim_buf_clear_namespace(drawn_in, namespace, 0, -1)
  end
  drawn_in = nil
end

--- `text` takes the place of `dedent` bytes before the cursor, and of `passed` bytes after it.
function M.draw(text, dedent, passed, label)
  local buf, line, cursor = api.nvim_get_current_buf(), api.nvim_get_current_line(), api.nvim_win_get_cursor(0)
  if drawn_in ~= buf then
    M.erase()
  end
  drawn_in = buf
  local row, col = cursor[1] - 1, cursor[2]
  local lines, before, after = vim.split(text, '\n', { plain = true }), line:sub(1, col - dedent), line:sub(col + passed + 1)
  local first = printable(lines[1], before)
  local chunks, cells = { { first, 'LspAiGhost' } }, api.nvim_strwidth(first)
  local covers = dedent > 0 or passed > 0 or (#lines > 1 and after ~= '')
  if covers then -- the rest of the line is drawn where it will be
    local rest = #lines == 1 and printable(after, before .. lines[1]) or ''
    local spare = vim.fn.strdisplaywidth(line) - vim.fn.strdisplaywidth(before) - cells - api.nvim_strwidth(rest)
    chunks[2] = (rest ~= '' or spare > 0) and { rest .. (' '):rep(spare), 'Normal' } or nil
  end

  local room = api.nvim_win_get_width(0) - vim.fn.wincol() + 1 + dedent
  unseen = 0
  local rows, signs, beyond = {}, { label }, cells - room
  if #lines > 1 or beyond > 0 then
    local window = vim.fn.getwininfo(api.nvim_get_current_win())[1]
    local width, height = math.max(2, window.width - window.textoff), window.height - vim.fn.winline()
    if beyond > 0 and vim.wo.wrap and not covers then
      height, beyond = height - math.ceil(beyond / width), beyond - height * width
    end
    rows, unseen = rows_below(lines, after, width, math.max(0, height))
    signs[#signs + 1] = beyond > 0 and more(beyond, 'column') or nil
    signs[#signs + 1] = unseen > 0 and more(unseen, 'line') or nil
  end
  api.nvim_buf_set_extmark(buf, namespace, row, col - dedent, {
    id = TEXT,
    virt_text = chunks,
    virt_text_pos = covers and 'overlay' or 'inline',
    virt_lines = rows,
    hl_mode = 'replace', -- else it takes the colour of a matched bracket beside it
  })
  if #signs == 0 then
    return api.nvim_buf_del_extmark(buf, namespace, SIGN)
  end
  local sign = ' ' .. table.concat(signs, ' ')
  local has_room = not covers and cells + vim.fn.strdisplaywidth(after .. sign) < room
  api.nvim_buf_set_extmark(buf, namespace, row, 0, {
    id = SIGN,
    virt_text = { { sign, 'LspAiSign' } },
    virt_text_pos = has_room and 'eol' or 'right_align',
  })
end

return M
