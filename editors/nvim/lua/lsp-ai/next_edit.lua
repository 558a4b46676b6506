-- The next edit on show. In Insert mode it gives way to ghost text and to menus.
local client = require('lsp-ai.client')
local config = require('lsp-ai.config')
local diff = require('lsp-ai.diff')
local documents = require('lsp-ai.documents')
local ghost = require('lsp-ai.ghost')
local keys = require('lsp-ai.keys')
local menus = require('lsp-ai.menus')
local messages = require('lsp-ai.messages')
local switch = require('lsp-ai.switch')

local api = vim.api
local M = {}
local INVOKED, AUTOMATIC = 1, 2
local PAUSE_MS, REST_MS, TYPING_PAUSE_MS = 80, 250, 500
local namespace = api.nvim_create_namespace('lsp-ai.next-edit')
local pointer = api.nvim_create_namespace('lsp-ai.pointer')

local shown -- { server, uri, buf, edits, command, row, col, is_stale, is_visited }; no `buf` if its file is not open
local is_hidden = false -- by the user, until they edit again or ask
local timer, request, pointer_buf, asked_at

local function mode()
  return api.nvim_get_mode().mode
end

local function has_the_screen()
  return mode() == 'n' or (mode() == 'i' and not ghost.remaining() and not menus.is_open())
end

local function line_here()
  return api.nvim_get_current_buf() .. ':' .. vim.fn.line('.')
end

local function erase_pointer()
  if pointer_buf and api.nvim_buf_is_valid(pointer_buf) then
    api.nvim_buf_clear_namespace(pointer_buf, pointer, 0, -1)
  end
end

local function cancel()
  if request and request.server.requests[request.id] then
    request.server:cancel_request(request.id)
  end
  request = nil
end

function M.clear()
  if shown and shown.buf and api.nvim_buf_is_valid(shown.buf) then
    api.nvim_buf_clear_namespace(shown.buf, namespace, 0, -1)
  end
  cancel()
  erase_pointer()
  shown = nil
end

function M.visible()
  return shown ~= nil and not shown.is_stale and (not shown.buf or api.nvim_buf_is_loaded(shown.buf))
end

--- In Insert mode, Tab still indents.
function M.wants_the_key()
  local before = api.nvim_get_current_line():sub(1, api.nvim_win_get_cursor(0)[2])
  return M.visible() and has_the_screen() and (shown.is_visited or before:find('%S') ~= nil)
end

local function is_on_screen()
  if shown.buf ~= api.nvim_get_current_buf() then
    return false
  end
  local line = math.min(shown.row + 1, api.nvim_buf_line_count(0))
  return vim.fn.foldclosed(line) == -1 and vim.fn.screenpos(0, line, shown.col + 1).row > 0
end

local function point()
  erase_pointer()
  if not M.visible() or is_on_screen() then
    return
  end
  pointer_buf = api.nvim_get_current_buf()
  local file = shown.buf == pointer_buf and '' or vim.fn.fnamemodify(vim.uri_to_fname(shown.uri), ':~:.') .. ' '
  local key = (config.values.keys or {})[mode() == 'i' and 'accept' or 'next_edit']
  local text = ('next edit: %sline %d%s'):format(file, shown.row + 1, key and ' (' .. key:gsub('^<(.*)>$', '%1') .. ')' or '')
  local window = vim.fn.getwininfo(api.nvim_get_current_win())[1]
  local has_room = vim.fn.virtcol('$') + api.nvim_strwidth(text) < window.width - window.textoff
  api.nvim_buf_set_extmark(0, pointer, vim.fn.line('.') - 1, 0, {
    virt_text = { { has_room and text or ' ' .. text, 'LspAiGhost' } },
    virt_text_pos = has_room and 'eol' or 'right_align',
  })
end

--- `changedtick` would count a write as a change too.
local function watch_for_changes(offer)
  local function spoil()
    offer.is_stale = true
    return true -- and watch no more
  end
  api.nvim_buf_attach(offer.buf, false, { on_lines = spoil, on_reload = spoil, on_detach = spoil })
end

local function show(server, items)
  local document = items[1].textDocument
  local buf = documents.buffer(document.uri)
  if buf and (not vim.bo[buf].modifiable or documents.version(buf) ~= document.version) then
    return
  end
  local was_visited = shown ~= nil and shown.is_visited and shown.row == items[1].range.start.line
  M.clear()
  keys.reclaim()
  shown = { server = server, uri = document.uri, buf = buf, edits = {}, command = items[1].command }
  shown.row, shown.col, shown.is_visited = items[1].range.start.line, 0, was_visited
  if buf then
    watch_for_changes(shown)
    for index, item in ipairs(items) do
      shown.edits[index] = { range = item.range, newText = item.text }
      local row, col = diff.draw(buf, namespace, shown.edits[index], server.offset_encoding)
      if index == 1 then
        shown.row, shown.col = row, col
      end
    end
  end
  server:notify('textDocument/didShowInlineEdit', { item = { command = shown.command } })
  point()
end

local function is_at_cursor(item)
  return documents.buffer(item.textDocument.uri) == api.nvim_get_current_buf() and item.range.start.line == vim.fn.line('.') - 1
end

--- An offer that still holds stays, unless the answer brings another.
local function ask(context)
  local buf = api.nvim_get_current_buf()
  local server, is_explicit = client.get(buf), context.triggerKind == INVOKED
  if not (server and has_the_screen() and (is_explicit or switch.is_on(buf))) then
    return
  end
  cancel()
  local params, own = documents.at_cursor(), { server = server }
  params.textDocument.version, params.context = documents.version(buf), context
  request, asked_at = own, line_here()
  own.id = select(2, server:request('textDocument/copilotInlineEdit', params, function(_, result)
    if request ~= own then
      return
    end
    request = nil
    local first = result and result.edits[1]
    if first and has_the_screen() and (not is_hidden or is_at_cursor(first)) then
      show(server, result.edits)
    elseif is_explicit and not M.visible() then
      messages.show('lsp-ai: there is no next edit')
    end
  end))
end

local function ask_after(ms, context)
  if config.values.next_edit then
    timer = timer or vim.uv.new_timer()
    timer:start(ms, 0, vim.schedule_wrap(function()
      ask(context or { triggerKind = AUTOMATIC })
    end))
  end
end

function M.ask()
  is_hidden = false
  ask({ triggerKind = INVOKED })
end

local function send(name)
  local server, arguments = shown.server, shown.command.arguments
  M.clear()
  server:request('workspace/executeCommand', { command = name, arguments = arguments }, function() end)
end

--- In a file that was not open, the server is then asked again, about the text that the buffer really has.
local function go_there()
  local offer = shown
  local buf = offer.buf or vim.fn.bufadd(vim.fn.fnamemodify(vim.uri_to_fname(offer.uri), ':.'))
  vim.fn.setpos("''", vim.fn.getpos('.'))
  local win = buf == api.nvim_get_current_buf() and api.nvim_get_current_win() or vim.fn.win_findbuf(buf)[1]
  if win then
    api.nvim_set_current_win(win)
  else
    vim.bo[buf].buflisted = true
    vim.cmd('hide buffer ' .. buf)
  end
  api.nvim_win_set_cursor(0, { math.min(offer.row + 1, api.nvim_buf_line_count(0)), offer.col })
  while vim.fn.foldclosed('.') ~= -1 do
    vim.cmd('foldopen')
  end
  offer.is_visited = true
  if not offer.buf then
    offer.is_stale = true
    client.attach(buf)
    ask({ triggerKind = AUTOMATIC })
  elseif offer.edits[1].newText:sub(-1) == '\n' then
    diff.reveal_above(buf, offer.row, select(2, offer.edits[1].newText:gsub('\n', '')))
  end
end

--- Accepts an edit that is on the screen, and jumps to any other. Returns whether there was one.
function M.step()
  if not M.visible() then
    return false
  end
  local offer, can_be_seen = shown, is_on_screen()
  if not can_be_seen or mode() ~= 'i' then -- someone who is typing keeps their place
    go_there()
  end
  if can_be_seen then
    vim.go.undolevels = vim.go.undolevels -- closes the undo step
    send(offer.command.command)
    vim.lsp.util.apply_text_edits(offer.edits, offer.buf, offer.server.offset_encoding)
  end
  return true
end

function M.apply_all()
  if not M.visible() then
    return messages.show('lsp-ai: there is no next edit')
  end
  send('lsp-ai.applyAllNextEdits')
end

--- The server is not told, since the key is often pressed from habit.
function M.hide()
  if M.visible() then
    is_hidden = true
    M.clear()
  end
end

local function on_change()
  if not M.visible() or mode() ~= 'n' then
    is_hidden = false
    M.clear()
    ask_after(mode() == 'n' and PAUSE_MS or TYPING_PAUSE_MS)
  end
end

local function on_move()
  point()
  local is_waiting = timer ~= nil and timer:get_due_in() > 0
  if line_here() ~= asked_at and not is_waiting then
    ask_after(REST_MS, { triggerKind = AUTOMATIC, afterMove = true })
  end
end

function M.watch(on)
  on({ 'TextChanged', 'TextChangedI', 'TextChangedP' }, on_change)
  on('ModeChanged', function()
    local from, to = vim.v.event.old_mode:sub(1, 1), vim.v.event.new_mode:sub(1, 1)
    if to == 'R' or (to == 'i' and from ~= 'i') then
      M.clear()
    elseif to == 'n' and from ~= 'n' and from ~= 'c' then
      is_hidden = false
      ask_after(PAUSE_MS)
    end
  end)
  on({ 'CursorMoved', 'BufEnter' }, on_move)
  on({ 'CursorMovedI', 'WinScrolled' }, point)
  on({ 'BufWritePost', 'BufReadPost', 'DiagnosticChanged' }, function(event) -- the other server may now have a fix
    local is_waiting = timer ~= nil and timer:get_due_in() > 0
    if event.buf == api.nvim_get_current_buf() and not (M.visible() or is_waiting) then
      M.clear()
      ask_after(mode() == 'n' and REST_MS or TYPING_PAUSE_MS, { triggerKind = AUTOMATIC, afterMove = true })
    end
  end)
  ghost.on_show(M.clear)
end

return M
