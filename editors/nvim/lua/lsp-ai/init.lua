-- The public functions, and what wires the rest together.
if vim.fn.has('nvim-0.12') == 0 then
  return {
    setup = function()
      vim.notify('lsp-ai needs Neovim 0.12 or later', vim.log.levels.WARN)
    end,
    status = function()
      return ''
    end,
  }
end

local client = require('lsp-ai.client')
local config = require('lsp-ai.config')
local documents = require('lsp-ai.documents')
local ghost = require('lsp-ai.ghost')
local keys = require('lsp-ai.keys')
local macros = require('lsp-ai.macros')
local messages = require('lsp-ai.messages')
local next_edit = require('lsp-ai.next_edit')
local status = require('lsp-ai.status')
local suggest = require('lsp-ai.suggest')
local switch = require('lsp-ai.switch')

local api = vim.api
local M = {}

M.visible, M.trigger, M.dismiss = ghost.visible, suggest.trigger, suggest.dismiss
M.next_edit, M.dismiss_next_edit = next_edit.step, next_edit.hide
M.ask_next_edit, M.apply_all = next_edit.ask, next_edit.apply_all
M.next_edit_visible, M.status, M.restart = next_edit.visible, status.line, client.restart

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

function M.next()
  suggest.cycle(1)
end

function M.previous()
  suggest.cycle(-1)
end

function M.rewrite(instruction)
  require('lsp-ai.rewrite').start(instruction)
end

function M.chat(question)
  require('lsp-ai.chat').open(question)
end

function M.apply_code()
  require('lsp-ai.chat').apply_code()
end

local function is_for_buffer(opts)
  return type(opts) == 'table' and opts.buffer
end

local function turn(is_on, opts)
  local buf = is_for_buffer(opts) and api.nvim_get_current_buf()
  if buf then
    switch.by_buffer[buf] = is_on
  else
    config.values.enabled, switch.by_buffer = is_on, {}
  end
  if client.get(buf) then
    switch.tell(client.get(), is_on, buf and documents.uri(buf) or nil)
  end
  next_edit.clear()
  suggest.leave()
  vim.schedule(function()
    client.attach_all() -- `filetypes` may have left it out
    status.update()
    vim.cmd('redrawstatus!')
  end)
  messages.show(('lsp-ai: automatic suggestions are %s%s'):format(is_on and 'on' or 'off', buf and ' in this buffer' or ''))
end

function M.on(opts)
  turn(true, opts)
end

function M.off(opts)
  turn(false, opts)
end

function M.toggle(opts)
  local buf = api.nvim_get_current_buf()
  if is_for_buffer(opts) then
    turn(not switch.is_on(buf) or switch.exclusion(buf) ~= nil, opts)
  else
    turn(not config.values.enabled)
  end
end

function M.cancel()
  for _, job in ipairs(vim.tbl_keys(client.jobs)) do
    job.cancel()
  end
  if client.get() then
    client.get():request('workspace/executeCommand', { command = 'lsp-ai.cancel' }, function() end)
  end
end

local function always()
  return true
end

local WANTED_WHEN = {
  trigger = always,
  ask_next_edit = always,
  accept = function()
    return M.visible() or (next_edit.wants_the_key() and 'next_edit')
  end,
}

local function map_keys()
  keys.unmap_all()
  for action, lhs in pairs(config.values.keys or {}) do
    local is_wanted = WANTED_WHEN[action]
    if lhs and (action:match('next_edit$') or action == 'apply_all') then
      if config.values.next_edit then
        keys.map('n', lhs, action, is_wanted or next_edit.visible)
      end
    elseif lhs then
      keys.map('i', lhs, action, is_wanted or M.visible)
    end
  end
end

local function highlight()
  local removed = api.nvim_get_hl(0, { name = 'Removed', link = false })
  api.nvim_set_hl(0, 'LspAiRemoved', { fg = removed.fg, ctermfg = removed.ctermfg, strikethrough = true, default = true })
  for name, like in pairs({ LspAiInsertedLine = 'DiffAdd', LspAiRemovedLine = 'DiffChange' }) do
    local group = api.nvim_get_hl(0, { name = like, link = false }) -- only behind the text, which keeps its colours
    api.nvim_set_hl(0, name, { bg = group.bg, ctermbg = group.ctermbg, default = true })
  end
  api.nvim_set_hl(0, 'LspAiInsertedWord', { bold = true, underline = true, default = true })
  local links = { LspAiGhost = 'ComplHint', LspAiSign = 'ComplHintMore', LspAiInserted = 'DiffAdd', LspAiRemovedWord = 'LspAiRemoved' }
  for name, link in pairs(links) do
    api.nvim_set_hl(0, name, { link = link, default = true })
  end
end

function M.setup(opts)
  local was_set = config.is_set
  config.set(opts)
  local group = api.nvim_create_augroup('lsp-ai', {})
  local function on(events, callback, pattern)
    api.nvim_create_autocmd(events, {
      group = group,
      pattern = pattern,
      callback = function(event)
        callback(event) -- a true result would delete the autocommand
      end,
    })
  end
  highlight()
  on('ColorScheme', highlight)
  for _, module in ipairs({ client, suggest, next_edit, status, macros }) do
    module.watch(on)
  end
  map_keys()
  vim.schedule(was_set and client.restart or client.attach_all)
end

return M
