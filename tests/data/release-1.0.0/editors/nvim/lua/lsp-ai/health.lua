local M = {}

function M.check()
  local health, client, cmd = vim.health, require('lsp-ai.client'), require('lsp-ai.config').cmd()
  health.start('lsp-ai')
  if vim.fn.has('nvim-0.12') == 0 then
    return health.error('Neovim 0.12 or later is needed')
  end
  if vim.fn.executable(cmd[1]) == 0 then
    return health.error(('`%s` is not on the PATH'):format(cmd[1]), 'Install it, or set `cmd` in setup().')
  end
  health.ok('the server is ' .. vim.fn.exepath(cmd[1]))
  local server = client.get()
  local reply = server and server:request_sync('lspAi/status', vim.empty_dict(), 5000, next(server.attached_buffers))
  if not (reply and reply.result) then
    return health.warn('the server is not running', { 'Open a file first.', 'Run `lsp-ai doctor` in a shell.' })
  end
  if #reply.result.models == 0 then
    health.info('no model is in use; suggestions come from the predictor')
  end
  for _, model in ipairs(reply.result.models) do
    if model.state == 'error' then
      health.error(('%s: %s'):format(model.name, model.error), 'Run `lsp-ai doctor` in a shell.')
    else
      health.ok(('%s: %s'):format(model.name, model.state))
    end
  end
  for _, message in ipairs(client.messages) do
    health.info(message)
  end
end

return M
