local client = require('lsp-ai.client')
local config = require('lsp-ai.config')
local ghost = require('lsp-ai.ghost')
local keys = require('lsp-ai.keys')
local next_edit = require('lsp-ai.next_edit')

local api = vim.api
local M = {}
local INVOKED, AUTOMATIC = 1, 2
local REST_MS = 250

local pending -- { server, id, kind }
local asked_at, changed_tick, rest_timer

local function place()
  local row, col = unpack(api.nvim_win_get_cursor(0))
  return ('%d:%d:%d:%d'):format(api.nvim_get_current_buf(), vim.b.changedtick, row, col)
end

local function inserting()
  return api.nvim_get_mode().mode:sub(1, 1) == 'i'
end

local function cancel()
  if pending and pending.id then
    pending.server:cancel_request(pending.id)
  end
  pending = nil
end

local function position(server)
  return vim.lsp.util.make_position_params(0, server.offset_encoding)
end

local function ask(kind)
  local server = client.get(api.nvim_get_current_buf())
  if not server or (kind == AUTOMATIC and not config.values.enabled) then
    return
  end
  local params, request = position(server), { server = server, kind = kind }
  params.context = { triggerKind = kind }
  local at = place()
  asked_at, pending = at, request -- the server answers the older request at once by itself
  local _, id = server:request('textDocument/inlineCompletion', params, function(_, result)
    if pending ~= request then
      return
    end
    pending = nil
    if result and at == place() and inserting() then
      local item = result.items[1]
      if item then
        ghost.show(item.insertText, item.range['end'].character - item.range.start.character)
      else
        ghost.clear()
      end
    end
  end)
  request.id = id
end

local function refresh()
  if not pending and asked_at == place() and inserting() then
    ask(AUTOMATIC)
  end
end

local function report_rest()
  rest_timer = rest_timer or vim.uv.new_timer()
  local at = place()
  rest_timer:start(REST_MS, 0, vim.schedule_wrap(function()
    local server = client.get(api.nvim_get_current_buf())
    if server and config.values.enabled and at == place() and at ~= asked_at then
      server:notify('lspAi/cursor', position(server))
    end
  end))
end

local function on_insert_event()
  if place() == asked_at then
    return
  end
  if vim.b.changedtick ~= changed_tick then
    changed_tick = vim.b.changedtick
    ghost.draw()
    ask(AUTOMATIC)
  else -- the cursor only moved
    cancel()
    ghost.clear()
    asked_at = nil
    report_rest()
  end
end

local function leave()
  cancel()
  ghost.clear()
  asked_at = nil
end

function M.visible()
  return ghost.remaining() ~= nil
end

function M.accept()
  return ghost.accept(function(text)
    return text
  end)
end

function M.accept_line()
  return ghost.accept(function(text)
    return text:match('^%s*[^\n]*')
  end)
end

function M.accept_word()
  return ghost.accept(function(text)
    return text:match('^[^%w_\128-\255\n]*[%w_\128-\255]+') or text:match('^%s*[%w_\128-\255]+') or text:match('^%s*[^\n]*')
  end)
end

function M.trigger()
  changed_tick = vim.b.changedtick
  ask(INVOKED)
end

function M.dismiss()
  local server = client.get(api.nvim_get_current_buf())
  if server and M.visible() then
    server:notify('lspAi/dismiss', { textDocument = vim.lsp.util.make_text_document_params() })
  end
  leave()
end

M.next_edit, M.dismiss_next_edit, M.apply_all = next_edit.step, next_edit.dismiss, next_edit.apply_all
M.next_edit_visible = next_edit.visible

function M.toggle()
  config.values.enabled = not config.values.enabled
  next_edit.clear()
  leave()
  client.show('lsp-ai: automatic suggestions are ' .. (config.values.enabled and 'on' or 'off'))
end

function M.cancel()
  local server = client.get()
  if server then
    server:request('workspace/executeCommand', { command = 'lsp-ai.cancel' }, function() end)
  end
end

local function attach_all()
  for _, buf in ipairs(api.nvim_list_bufs()) do
    if api.nvim_buf_is_loaded(buf) then
      client.attach(buf, refresh)
    end
  end
end

function M.restart()
  local server = client.get()
  if server then
    server:stop()
    vim.wait(5000, function()
      return not vim.lsp.get_client_by_id(server.id)
    end)
  end
  attach_all()
end

function M.status()
  if not client.get(api.nvim_get_current_buf()) then
    return ''
  end
  local state = client.progress or (not config.values.enabled and 'off') or (pending and pending.kind == INVOKED and '…')
  return state and 'AI ' .. state or 'AI'
end

local function map_keys()
  for action, lhs in pairs(config.values.keys or {}) do
    if lhs and action:match('next_edit$') then
      if config.values.next_edit then
        keys.map('n', lhs, action, next_edit.visible)
      end
    elseif lhs then
      keys.map('i', lhs, action, action ~= 'trigger' and M.visible or nil)
    end
  end
end

function M.setup(opts)
  if vim.fn.has('nvim-0.12') == 0 then
    return vim.notify('lsp-ai needs Neovim 0.12 or later', vim.log.levels.WARN)
  end
  local was_set = config.is_set
  config.set(opts)
  api.nvim_set_hl(0, 'LspAiGhost', { link = 'ComplHint', default = true })
  local group = api.nvim_create_augroup('lsp-ai', {})
  local function on(events, callback)
    api.nvim_create_autocmd(events, { group = group, callback = callback })
  end
  on({ 'BufEnter', 'BufWritePost', 'FileType' }, function(event)
    vim.schedule(function() -- by then the file type is known
      if api.nvim_buf_is_loaded(event.buf) then
        client.attach(event.buf, refresh)
      end
    end)
  end)
  on({ 'TextChangedI', 'TextChangedP', 'CursorMovedI' }, on_insert_event)
  on('InsertEnter', function()
    vim.schedule(function() -- by then the cursor has moved for `a` or `A`
      if inserting() and place() ~= asked_at then
        changed_tick = vim.b.changedtick
        ask(AUTOMATIC)
      end
    end)
  end)
  on('LspAttach', function(event)
    local server = client.get(api.nvim_get_current_buf())
    if server and server.id == event.data.client_id then
      if inserting() then
        ask(AUTOMATIC)
      end
      report_rest()
    end
  end)
  on({ 'CursorMoved', 'BufEnter' }, report_rest)
  on('BufLeave', leave)
  on('ModeChanged', function() -- InsertLeave misses Ctrl-C
    if not inserting() then
      leave()
    end
  end)
  next_edit.watch(on)
  map_keys()
  vim.schedule(was_set and M.restart or attach_all)
end

return M
