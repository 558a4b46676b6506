-- What the plugin and the server are doing. A status line reads only what has already arrived.
local client = require('lsp-ai.client')
local config = require('lsp-ai.config')
local documents = require('lsp-ai.documents')
local switch = require('lsp-ai.switch')

local api = vim.api
local M = {}
local LONGEST_CHARS = 48
local known = {} -- by buffer: the last answer to `lspAi/status`

local function given(value)
  return value ~= vim.NIL and value or nil
end

local function redraw()
  vim.schedule(function()
    vim.cmd('redrawstatus!')
  end)
end

function M.ask(buf, callback)
  local server = client.get(buf)
  local params = buf and { textDocument = { uri = documents.uri(buf) } } or vim.empty_dict()
  server:request('lspAi/status', params, function(_, result)
    if buf and not vim.deep_equal(known[buf], result) then
      known[buf] = result
      redraw()
    end
    return callback and callback(result or { models = {} })
  end)
end

function M.update()
  for _, buf in ipairs(documents.buffers()) do
    if client.get(buf) and vim.fn.win_findbuf(buf)[1] then
      M.ask(buf)
    end
  end
end

local function has_model(answer, state)
  return vim.iter(answer.models or {}):any(function(model)
    return model.state == state
  end)
end

local function state(buf)
  local answer, exclusion = known[buf] or {}, switch.exclusion(buf)
  if exclusion then
    return 'off: ' .. exclusion
  elseif not client.get(buf) then
    return (client.is_starting() or client.get()) and 'starting' or 'stopped'
  elseif client.progress or next(client.jobs) then
    return client.progress or '…'
  elseif not switch.is_on(buf) then
    return config.values.enabled and 'off here' or 'off'
  elseif given(answer.off) then
    return 'off: ' .. answer.off
  elseif has_model(answer, 'error') then
    return 'error'
  elseif given(answer.settingsError) then
    return 'settings error'
  end
  return has_model(answer, 'downloading') and 'downloading' or has_model(answer, 'loading') and 'loading' or nil
end

function M.line()
  local buf = api.nvim_get_current_buf()
  if not (config.is_set and switch.is_file_like(buf)) then
    return ''
  end
  local text = state(buf)
  if not text then
    return 'AI'
  elseif vim.fn.strchars(text) > LONGEST_CHARS then
    text = vim.fn.strcharpart(text, 0, LONGEST_CHARS - 1) .. '…'
  end
  -- Some status lines read the text as a format, where a file's name could run code, and others do not.
  return 'AI ' .. text:gsub('%c', ' '):gsub('%%', '％')
end

--- An answer to `lspAi/status` in words: a list of { text, is_error }.
function M.describe(answer)
  local lines = {}
  if given(answer.settingsError) then
    table.insert(lines, { 'settings: ' .. answer.settingsError, true })
  end
  for _, model in ipairs(answer.models) do
    table.insert(lines, { ('%s: %s'):format(model.name, given(model.error) or model.state), model.state == 'error' })
  end
  if #answer.models == 0 then
    table.insert(lines, { 'no model is in use; suggestions come from the predictor' })
  end
  if given(answer.silence) and not given(answer.off) then
    table.insert(lines, { 'no suggestion at the last key: ' .. answer.silence.message })
  end
  if given(answer.nextEditSilence) and not given(answer.off) then
    table.insert(lines, { 'no next edit: ' .. answer.nextEditSilence.message })
  end
  return vim.list_extend(lines, { answer.indexing and { 'indexing the workspace' } or nil })
end

--- Why the buffer gets no automatic suggestions, or nil.
function M.why_off(buf, answer)
  if not client.get(buf) then
    return client.absence(buf)
  elseif not switch.is_on(buf) then
    return config.values.enabled and 'off in this buffer; :LspAi on buffer' or 'off; :LspAi on'
  end
  return given(answer.off) and 'off in this buffer: ' .. answer.off
end

function M.report()
  local buf = api.nvim_get_current_buf()
  local function echo(answer)
    local chunks = { { 'lsp-ai: ' .. (M.why_off(buf, answer or {}) or 'on') } }
    for _, line in ipairs(answer and M.describe(answer) or {}) do
      table.insert(chunks, { '\n' .. line[1], line[2] and 'WarningMsg' or nil })
    end
    api.nvim_echo(chunks, true, {})
  end
  if not client.get() then
    return echo()
  end
  local answer
  M.ask(client.get(buf) and buf, function(result)
    answer = result
  end)
  if vim.wait(3000, function()
    return answer ~= nil
  end, 10) then
    return echo(answer)
  end
  api.nvim_echo({ { 'lsp-ai: the server does not answer; try :LspAi restart', 'WarningMsg' } }, true, {})
end

function M.watch(on)
  on('BufWinEnter', M.update)
  on('BufUnload', function(event)
    known[event.buf] = nil
  end)
end

client.on('attach', function(buf)
  known[buf] = nil
  M.ask(buf)
end)
client.on('status', M.update)
client.on('activity', redraw)

return M
