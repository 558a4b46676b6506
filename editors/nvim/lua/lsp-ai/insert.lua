-- Puts accepted text in as a paste, which `.` and counts repeat, and which no indenting or pairing touches.
local macros = require('lsp-ai.macros')

local api = vim.api
local M = {}
local STOP_COMPLETION = vim.keycode('<C-X><C-Z>') -- else Neovim's completion goes on to replace its idea of the word
local afterwards

local function run(lua, ...)
  return vim.keycode('<Cmd>') .. 'lua ' .. lua:format(...) .. '\r'
end

local function quoted(text)
  return '"' .. text:gsub('[%c"\\<\128-\255]', function(byte)
    return ('\\%03d'):format(byte:byte())
  end) .. '"'
end

local function close_undo_step()
  vim.go.undolevels = vim.go.undolevels
end

--- Ctrl-D is what `.` can repeat, but it moves only by whole steps.
function M.set_indent(indent)
  local row, col = unpack(api.nvim_win_get_cursor(0))
  if api.nvim_get_current_line():sub(1, col) ~= indent then
    api.nvim_buf_set_text(0, row - 1, 0, row - 1, col, { indent })
    api.nvim_win_set_cursor(0, { row, #indent })
  end
end

local function dedenting(bytes)
  local line, col = api.nvim_get_current_line(), api.nvim_win_get_cursor(0)[2]
  local before, kept = line:sub(1, col), line:sub(1, col - bytes)
  local cells = vim.fn.strdisplaywidth(before) - vim.fn.strdisplaywidth(kept)
  local steps = line:match('^%s*') == before and math.ceil(cells / vim.fn.shiftwidth()) or 0
  return vim.keycode('<C-D>'):rep(steps) .. run("require('lsp-ai.insert').set_indent(%s)", quoted(kept))
end

function M.finish()
  afterwards()
end

--- Takes back `dedent` bytes, pastes each piece, steps over a character between two, and deletes `deleted` characters.
function M.put(dedent, pieces, deleted, done)
  local pastes = vim.tbl_map(function(piece)
    return piece ~= '' and run('vim.api.nvim_paste(%s, false, -1)', quoted(piece)) or ''
  end, pieces)
  local keys = (dedent > 0 and dedenting(dedent) or '')
    .. table.concat(pastes, vim.keycode('<C-G>U<Right>'))
    .. vim.keycode('<Del>'):rep(deleted)
  macros.record(STOP_COMPLETION .. keys)
  local is_completing = api.nvim_get_mode().mode ~= 'i'
  if dedent == 0 and #pieces == 1 and deleted == 0 and not is_completing then
    close_undo_step()
    local tick = vim.b.changedtick
    if pcall(api.nvim_paste, pieces[1], false, -1) or vim.b.changedtick ~= tick then -- not in an expression mapping
      return done()
    end
  end
  afterwards = done
  keys = run('vim.go.undolevels = vim.go.undolevels') .. keys .. run("require('lsp-ai.insert').finish()")
  api.nvim_feedkeys((is_completing and STOP_COMPLETION or '') .. keys, 'in', false)
end

return M
