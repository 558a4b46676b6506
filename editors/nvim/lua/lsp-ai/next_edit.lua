-- The next edit on show. It appears only in Normal mode, and ghost text only in Insert mode, so they never meet.
local client = require('lsp-ai.client')
local config = require('lsp-ai.config')
local diff = require('lsp-ai.diff')
local documents = require('lsp-ai.documents')
local keys = require('lsp-ai.keys')
local messages = require('lsp-ai.messages')
local switch = require('lsp-ai.switch')

local api = vim.api
local M = {}
local PAUSE_MS, NEAR_LINES = 80, 3
local namespace, pointer = api.nvim_create_namespace('lsp-ai.next-edit'), api.nvim_create_namespace('lsp-ai.pointer')
local shown -- { server, buf, tick, edits, command, row, col }
local timer, request, pointer_buf

local function in_normal_mode()
  return api.nvim_get_mode().mode == 'n'
end

local function erase_pointer()
  if pointer_buf and api.nvim_buf_is_valid(pointer_buf) then
    api.nvim_buf_clear_namespace(pointer_buf, pointer, 0, -1)
  end
end

function M.clear()
  if shown and api.nvim_buf_is_valid(shown.buf) then
    api.nvim_buf_clear_namespace(shown.buf, namespace, 0, -1)
  end
  if request and request.server.requests[request.id] then
    request.server:cancel_request(request.id)
  end
  erase_pointer()
  shown, request = nil, nil
end

function M.visible()
  return shown ~= nil and api.nvim_buf_is_loaded(shown.buf) and vim.b[shown.buf].changedtick == shown.tick
end

local function is_near()
  local line = shown.row + 1
  local is_in_view = vim.fn.line('w0') <= line and line <= vim.fn.line('w$') and vim.fn.foldclosed(line) == -1
  return shown.buf == api.nvim_get_current_buf() and is_in_view and math.abs(line - vim.fn.line('.')) <= NEAR_LINES
end

local function point()
  erase_pointer()
  if M.visible() and not is_near() then
    pointer_buf = api.nvim_get_current_buf()
    local file = shown.buf == pointer_buf and '' or vim.fs.basename(api.nvim_buf_get_name(shown.buf)) .. ' '
    local text = ('next edit: %sline %d'):format(file, shown.row + 1)
    api.nvim_buf_set_extmark(0, pointer, vim.fn.line('.') - 1, 0, { virt_text = { { text, 'LspAiGhost' } } })
  end
end

local function show(server, items)
  local document = items[1].textDocument
  local buf = documents.buffer(document.uri)
  if not buf or not vim.bo[buf].modifiable or documents.version(buf) ~= document.version then
    return
  end
  keys.reclaim()
  shown = { server = server, buf = buf, tick = vim.b[buf].changedtick, edits = {}, command = items[1].command }
  for index, item in ipairs(items) do
    shown.edits[index] = { range = item.range, newText = item.text }
    local row, col = diff.draw(buf, namespace, shown.edits[index], server.offset_encoding)
    shown.row, shown.col = shown.row or row, shown.col or col
  end
  server:notify('textDocument/didShowInlineEdit', { item = { command = shown.command } })
  point()
end

local function ask()
  local buf = api.nvim_get_current_buf()
  local server = client.get(buf)
  if not (server and switch.is_on(buf) and in_normal_mode()) or M.visible() then
    return
  end
  M.clear()
  local params, own = documents.at_cursor(), { server = server }
  params.textDocument.version = documents.version(buf)
  request = own
  own.id = select(2, server:request('textDocument/copilotInlineEdit', params, function(_, result)
    if request == own then
      request = nil
      if result and result.edits[1] and in_normal_mode() then
        show(server, result.edits)
      end
    end
  end))
end

local function ask_soon()
  if config.values.next_edit then
    timer = timer or vim.uv.new_timer()
    timer:start(PAUSE_MS, 0, vim.schedule_wrap(ask))
  end
end

local function send(name)
  local server, arguments = shown.server, shown.command.arguments
  M.clear()
  server:request('workspace/executeCommand', { command = name, arguments = arguments }, function() end)
end

local function go_there()
  local buf, row, col = shown.buf, shown.row, shown.col
  vim.cmd("normal! m'")
  local win = buf == api.nvim_get_current_buf() and api.nvim_get_current_win() or vim.fn.win_findbuf(buf)[1]
  if win then
    api.nvim_set_current_win(win)
  else
    vim.cmd('hide buffer ' .. buf)
  end
  api.nvim_win_set_cursor(0, { row + 1, col })
  vim.cmd('normal! zv')
end

--- Jumps to an edit that is not near, and accepts one that is. Returns whether there was one.
function M.step()
  if not M.visible() then
    return false
  end
  local was_near, offer = is_near(), shown
  go_there()
  if was_near then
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

function M.dismiss()
  if M.visible() then
    send('lsp-ai.dismissNextEdit')
  end
end

function M.watch(on)
  on('TextChanged', function()
    if not M.visible() then
      M.clear()
      ask_soon()
    end
  end)
  on('ModeChanged', function()
    local from, to = vim.v.event.old_mode:sub(1, 1), vim.v.event.new_mode:sub(1, 1)
    if to == 'i' or to == 'R' then
      M.clear()
    elseif to == 'n' and from ~= 'n' and from ~= 'c' then
      ask_soon()
    end
  end)
  on({ 'CursorMoved', 'BufEnter' }, point)
end

return M
