-- What code actions need beyond Neovim's own client.
local documents = require('lsp-ai.documents')

local M = {}

--- Neovim sends a server only its own diagnostics, and we are to fix those of the others.
function M.with_all_diagnostics(params)
  local buf = documents.buffer(params.textDocument.uri)
  if not buf then
    return params
  end
  documents.version(buf)
  if next(vim.tbl_get(params, 'context', 'diagnostics') or {}) then
    return params
  end
  local found = {}
  for _, each in ipairs(vim.diagnostic.get(buf)) do
    if each.lnum <= params.range['end'].line and params.range.start.line <= each.end_lnum then
      local range = documents.range(buf, each.lnum, each.col, each.end_lnum, each.end_col)
      table.insert(found, { range = range, message = each.message, source = each.source, severity = each.severity })
    end
  end
  -- A copy, since the other servers may be given the same table.
  return vim.tbl_extend('force', params, { context = vim.tbl_extend('force', params.context or {}, { diagnostics = found }) })
end

--- The buffer that an edit fits, loaded if need be. One for a file that is not open fits only what is on disk.
local function buffer_for(document)
  local buf = documents.buffer(document.uri)
  if type(document.version) == 'number' then
    return buf and documents.version(buf) <= document.version and buf
  end
  buf = buf or vim.uri_to_bufnr(document.uri)
  return pcall(vim.fn.bufload, buf) and not vim.bo[buf].modified and buf
end

--- All or nothing. Neovim's own reports a stale edit in a message so long that its prompt swallows the next space.
function M.apply_edit(edit, server, attach)
  local buffers = {}
  for index, change in ipairs(edit.documentChanges) do
    buffers[index] = buffer_for(change.textDocument)
    if not (buffers[index] and vim.bo[buffers[index]].modifiable) then
      return { applied = false, failureReason = 'the buffer has changed' }
    end
  end
  for index, buf in ipairs(buffers) do
    attach(buf)
    vim.lsp.util.apply_text_edits(edit.documentChanges[index].edits, buf, server.offset_encoding)
    if documents.is_open(server, buf) then
      documents.version(buf)
    end
  end
  return { applied = true }
end

return M
