-- Where the user wants suggestions.
local config = require('lsp-ai.config')

local M = { by_buffer = {} }

function M.is_on(buf)
  if M.by_buffer[buf] ~= nil then
    return M.by_buffer[buf]
  end
  return config.values.enabled
end

function M.is_file_like(buf)
  return vim.bo[buf].buftype == '' and not vim.api.nvim_buf_get_name(buf):match('^%a[%w+.-]+://')
end

--- Why the server is not shown this buffer at all, or nil.
function M.exclusion(buf)
  local filetype, filetypes = vim.bo[buf].filetype, config.values.filetypes
  if not M.is_file_like(buf) then
    return 'not a file'
  elseif filetype == '' and vim.api.nvim_buf_get_name(buf) == '' then
    return 'no name or file type'
  elseif vim.F.if_nil(filetypes[filetype], filetypes['*']) == false and not M.by_buffer[buf] then
    return 'left out by `filetypes`'
  end
end

--- Tells the server about one document, or about all.
function M.tell(server, is_on, uri)
  local command = { command = is_on and 'lsp-ai.on' or 'lsp-ai.off', arguments = { uri and { uri = uri } } }
  server:request('workspace/executeCommand', command, function() end)
end

return M
