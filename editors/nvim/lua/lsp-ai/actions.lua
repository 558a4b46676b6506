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

--- Neovim reports a stale edit in a message so long that its prompt swallows the user's next space.
function M.apply_edit(err, params, context)
  local changes, has_unnamed = params.edit.documentChanges or {}, false
  for _, change in ipairs(changes) do
    local document = change.textDocument
    local buf = documents.buffer(document.uri)
    if not buf or (type(document.version) == 'number' and documents.version(buf) > document.version) then
      return { applied = false, failureReason = 'the buffer has changed' }
    end
    has_unnamed = has_unnamed or vim.startswith(document.uri, 'untitled:')
  end
  local encoding, reply = vim.lsp.get_client_by_id(context.client_id).offset_encoding, { applied = true }
  if has_unnamed then
    for _, change in ipairs(changes) do
      vim.lsp.util.apply_text_edits(change.edits, documents.buffer(change.textDocument.uri), encoding)
    end
  else
    reply = vim.lsp.handlers['workspace/applyEdit'](err, params, context)
  end
  for _, change in ipairs(changes) do
    documents.version(documents.buffer(change.textDocument.uri))
  end
  return reply
end

return M
