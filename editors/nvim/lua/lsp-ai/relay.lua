-- Passes the server's questions on to the buffer's other language servers. Each handler runs in a coroutine.
local documents = require('lsp-ai.documents')

local api = vim.api
local M = {}
local WAIT_MS, MOST_DIAGNOSTICS, MOST_ACTIONS = 5000, 3, 3
local TEXT, KEYWORD, SNIPPET = 1, 14, 15

--- The result, or nil after an error or a long silence.
local function answer(other, method, params, buf)
  local waiting = coroutine.running()
  local function resume(result)
    local thread = waiting
    waiting = nil
    return thread and coroutine.resume(thread, result)
  end
  local is_sent, id = other:request(method, params, vim.schedule_wrap(function(_, result)
    resume(result)
  end), buf)
  if not is_sent then
    return nil
  end
  vim.defer_fn(function()
    if waiting and other.requests[id] then
      other:cancel_request(id)
    end
    resume(nil)
  end, WAIT_MS)
  return coroutine.yield()
end

--- `gather` adds one server's answers to the list.
local function handler(method, gather)
  return function(_, params, context)
    local buf, found = documents.buffer(params.textDocument.uri), {}
    local own = vim.lsp.get_client_by_id(context.client_id)
    for _, other in ipairs(buf and vim.lsp.get_clients({ bufnr = buf, method = method }) or {}) do
      if other.name ~= own.name and api.nvim_buf_is_loaded(buf) then
        local question = { textDocument = params.textDocument }
        if params.position then
          local line = api.nvim_buf_get_lines(buf, params.position.line, params.position.line + 1, false)[1] or ''
          local byte = vim.str_byteindex(line, own.offset_encoding, params.position.character, false)
          question.position = { line = params.position.line, character = vim.str_utfindex(line, other.offset_encoding, byte, false) }
        end
        gather(found, other, buf, question, params)
      end
    end
    return found
  end
end

local function locations(method, context)
  return handler(method, function(found, other, buf, question)
    question.context = context
    local result = answer(other, method, question, buf) or {}
    for _, each in ipairs(vim.islist(result) and result or { result }) do
      local range = each.targetSelectionRange or each.range
      table.insert(found, { uri = each.targetUri or each.uri, position = range.start, encoding = other.offset_encoding })
    end
  end)
end

M['lspAi/references'] = locations('textDocument/references', { includeDeclaration = true })
M['lspAi/definitions'] = locations('textDocument/definition')

M['lspAi/members'] = handler('textDocument/completion', function(found, other, buf, question)
  local result = answer(other, 'textDocument/completion', question, buf) or {}
  for _, item in ipairs(result.items or result) do
    if item.kind ~= TEXT and item.kind ~= KEYWORD and item.kind ~= SNIPPET then
      table.insert(found, item.label:match('[%w_$#\128-\255]+'))
    end
  end
end)

--- Nil if the action does anything else.
local function edits_of(action, buf)
  local by_uri, edits = vim.deepcopy(action.edit and action.edit.changes or {}), nil
  for _, change in ipairs(action.edit and action.edit.documentChanges or {}) do
    by_uri[change.textDocument and change.textDocument.uri or ''] = change.edits or {}
  end
  for uri, each in pairs(by_uri) do
    if uri == '' or vim.uri_to_fname(uri) ~= api.nvim_buf_get_name(buf) then
      return nil
    end
    edits = each
  end
  return edits
end

M['lspAi/fixes'] = handler('textDocument/codeAction', function(found, other, buf, question, params)
  local diagnostics = vim.tbl_filter(function(each)
    local is_its_own = vim.diagnostic.get_namespace(each.namespace).name:find(('%s.%d'):format(other.name, other.id), 1, true)
    return is_its_own and params.firstLine <= each.lnum and each.lnum <= params.lastLine and vim.tbl_get(each, 'user_data', 'lsp')
  end, vim.diagnostic.get(buf, { severity = { min = vim.diagnostic.severity.WARN } }))
  for _, diagnostic in ipairs(vim.list_slice(diagnostics, 1, MOST_DIAGNOSTICS)) do
    local original = diagnostic.user_data.lsp
    question.range, question.context = original.range, { diagnostics = { original }, only = { 'quickfix' } }
    for _, action in ipairs(vim.list_slice(answer(other, 'textDocument/codeAction', question, buf) or {}, 1, MOST_ACTIONS)) do
      if not action.edit and action.data and other:supports_method('codeAction/resolve') then
        action = answer(other, 'codeAction/resolve', action, buf) or action
      end
      local edits = api.nvim_buf_is_loaded(buf) and edits_of(action, buf)
      if edits then
        table.insert(found, { title = action.title, edits = edits, encoding = other.offset_encoding })
      end
    end
  end
end)

return M
