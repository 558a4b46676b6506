local M = {}
local CHECK_MS = 120 * 1000 -- a local model has to load

local function check_keys(buffers)
  local keys = require('lsp-ai.keys')
  keys.reclaim()
  local conflicts = keys.conflicts(buffers)
  for _, each in ipairs(conflicts) do
    local text = ('%s (%s) is taken by %s'):format(each.lhs, each.action, each.taker)
    if each.is_menu then
      vim.health.info(text .. '; it reaches lsp-ai when that mapping falls back')
    else
      vim.health.warn(text, ("Call require('lsp-ai').%s() from that mapping, or choose another key in `keys`."):format(each.action))
    end
  end
  if #conflicts == 0 then
    vim.health.ok('no other mapping has taken our keys')
  end
end

local function check_models(server)
  local reply = server:request_sync('lspAi/check', vim.empty_dict(), CHECK_MS)
  if not (reply and reply.result) then
    return vim.health.error('the models could not be tried: ' .. (reply and reply.err and reply.err.message or 'no answer'), 'See :LspAi log.')
  end
  if #reply.result.models == 0 then
    vim.health.info('no model is in use; suggestions come from the predictor')
  end
  for _, model in ipairs(reply.result.models) do
    vim.health[model.ok and 'ok' or 'error'](('%s: %s'):format(model.name, model.message))
  end
end

local function check_buffers(server, buffers)
  local client, documents = require('lsp-ai.client'), require('lsp-ai.documents')
  local function status(params)
    return vim.tbl_get(server:request_sync('lspAi/status', params, 5000) or {}, 'result') or {}
  end
  local mistake = status(vim.empty_dict()).settingsError
  if type(mistake) == 'string' then
    vim.health.error('settings: ' .. mistake)
  end
  for _, buf in ipairs(buffers) do
    local answer = client.get(buf) and status({ textDocument = { uri = documents.uri(buf) } }) or {}
    local why, name = require('lsp-ai.status').why_off(buf, answer), vim.fn.bufname(buf)
    if why and name ~= '' then
      vim.health.warn(('%s: %s'):format(name, why))
    end
  end
end

function M.check()
  local health, cmd = vim.health, require('lsp-ai.config').cmd()
  health.start('lsp-ai')
  if vim.fn.has('nvim-0.12') == 0 then
    return health.error('Neovim 0.12 or later is needed')
  end
  if vim.fn.executable(cmd[1]) == 0 then
    return health.error(('`%s` is not on the PATH'):format(cmd[1]), 'Install it, or set `cmd` in setup().')
  end
  health.ok('the server is ' .. vim.fn.exepath(cmd[1]))
  local buffers = vim.tbl_filter(function(buf)
    return vim.api.nvim_buf_is_loaded(buf) and require('lsp-ai.switch').is_file_like(buf)
  end, vim.api.nvim_list_bufs())
  local client = require('lsp-ai.client')
  local server = client.await()
  if server then
    client.attach_all()
    check_models(server)
    check_buffers(server, buffers)
  else
    health.error(client.absence(), 'Run `lsp-ai doctor` in a shell.')
  end
  check_keys(buffers)
  local history = require('lsp-ai.messages').history
  for _, message in ipairs(vim.list_slice(history, math.max(1, #history - 9))) do
    health.info(message.text)
  end
end

return M
