-- A user who has no chat model hears so before writing anything, and is offered one.
local client = require('lsp-ai.client')

local M = {}
local STATUS_MS = 2000
local DOWNLOAD = 'Download one (1.1 GB)'

--- Calls `go` with whether to go on. Without an answer from the server, the request itself says what is wrong.
function M.ensure(go)
  local server = client.await()
  local status = server and vim.tbl_get(server:request_sync('lspAi/status', vim.empty_dict(), STATUS_MS) or {}, 'result')
  if not status or type(status.chatModel) == 'string' then
    return go(true)
  end
  vim.ui.select({ DOWNLOAD, 'Not now' }, { prompt = 'lsp-ai: this needs a chat model, and none is set up' }, function(choice)
    if choice ~= DOWNLOAD then
      return go(false)
    end
    client.request('workspace/executeCommand', { command = 'lsp-ai.setUpChat' }, function(err)
      if err then
        require('lsp-ai.messages').show('lsp-ai: ' .. err.message, true)
      end
      go(not err)
    end)
  end)
end

return M
