-- The suggestion on show. It is kept with the place where it began, so that typing along needs no reply.
local insert = require('lsp-ai.insert')
local menus = require('lsp-ai.menus')
local preview = require('lsp-ai.preview')

local api = vim.api
local M = {}
local OPENERS = { ['('] = true, ['['] = true, ['{'] = true }
local CLOSERS = { [')'] = true, [']'] = true, ['}'] = true }
local shown -- { buf, row, col, before, after, lines_below, label }, and a suggestion's { text, dedent, passed }
local on_show = function() end

function M.on_show(listener)
  on_show = listener
end

local function cursor()
  local row, col = unpack(api.nvim_win_get_cursor(0))
  return row - 1, col
end

local function surroundings(row, col)
  return api.nvim_get_current_line():sub(col + 1), api.nvim_buf_line_count(0) - row
end

--- An inline item as one text, which replaces `dedent` bytes before the cursor and `passed` bytes after it.
--- Nil if it reaches beyond the cursor's line.
function M.suggestion_of(item, encoding)
  local line, row, col = api.nvim_get_current_line(), cursor()
  local text, start, at = '', nil, nil
  for _, edit in ipairs(item.edits) do
    if edit.range.start.line ~= row or edit.range['end'].line ~= row then
      return nil
    end
    local from = vim.str_byteindex(line, encoding, edit.range.start.character, false)
    start = start or math.min(from, col)
    text = text .. line:sub((at or start) + 1, from) .. edit.newText
    at = vim.str_byteindex(line, encoding, edit.range['end'].character, false)
  end
  return { text = text .. line:sub(at + 1, col), dedent = col - start, passed = math.max(0, at - col) }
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

--- The same, as a suggestion for this place.
function M.current()
  local text = M.remaining()
  return text and { text = text, dedent = shown.dedent, passed = shown.passed }
end

function M.visible()
  return M.remaining() ~= nil and not menus.have_the_key()
end

function M.clear()
  preview.erase()
  shown = nil
end

function M.draw()
  local text = shown and M.remaining()
  if not text or menus.have_the_key() then
    return preview.erase()
  end
  preview.draw(text, shown.dedent, shown.passed, text == shown.text and shown.label or nil)
end

--- The label stays until the user types on.
function M.show(suggestion, label)
  local row, col = cursor()
  local after, lines_below = surroundings(row, col)
  shown = { buf = api.nvim_get_current_buf(), row = row, col = col, after = after, lines_below = lines_below, label = label }
  shown.before = api.nvim_get_current_line():sub(1, col)
  shown.text, shown.dedent, shown.passed = suggestion.text, suggestion.dedent, suggestion.passed
  on_show()
  M.draw()
end

--- Cuts the text where it has a closer that already stands after the cursor. Returns what is left of those, too.
local function cut(text, passed)
  local pieces, start, depth = {}, 1, 0
  for at = 1, passed ~= '' and #text or 0 do
    local char = text:sub(at, at)
    if depth == 0 and char == passed:sub(1, 1) and char:byte() < 128 then
      pieces[#pieces + 1], start, passed = text:sub(start, at - 1), at + 1, passed:sub(2)
    else
      depth = math.max(0, depth + (OPENERS[char] and 1 or CLOSERS[char] and -1 or 0))
    end
  end
  pieces[#pieces + 1] = text:sub(start)
  return pieces, passed
end

--- Inserts the part of the suggestion that `part` picks, as far as it can be read. Returns whether there was one.
function M.accept(part)
  if not M.visible() then
    return false
  end
  local text, is_plain = M.remaining(), shown.dedent == 0 and shown.passed == 0
  local taken, readable = part(text), preview.readable(text)
  local is_cut = #readable < #taken
  if is_cut then
    taken = readable
  end
  local function make_room()
    return is_cut and preview.scroll(select(2, text:sub(#taken + 1):gsub('\n', '')))
  end
  if taken == '' then
    make_room()
    M.draw()
    return true
  end
  local pieces, left = cut(taken, shown.after:sub(1, shown.passed))
  insert.put(shown.dedent, pieces, taken == text and vim.fn.strchars(left, true) or 0, function()
    make_room()
    if is_plain then
      M.draw()
    else
      M.show({ text = text:sub(#taken + 1), dedent = 0, passed = #left })
    end
  end)
  return true
end

return M
