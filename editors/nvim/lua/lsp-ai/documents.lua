-- Buffers as the server knows them. Neovim keeps most of them in step, and we send the text of the rest.
local api = vim.api
local M = {}
local opened = {} -- by buffer: { server, uri, language, is_unnamed, is_reattached, tick, version }
local was_attached = {}

local function text_of(buf)
  return table.concat(api.nvim_buf_get_lines(buf, 0, -1, true), '\n') .. '\n'
end

--- Neovim would call every unnamed buffer `file://`.
function M.uri(buf)
  return api.nvim_buf_get_name(buf) == '' and 'untitled:Untitled-' .. buf or vim.uri_from_bufnr(buf)
end

function M.is_open(server, buf)
  local document = opened[buf]
  return document ~= nil and document.server == server and (document.is_unnamed or server.attached_buffers[buf] ~= nil)
end

--- Whether it is open under its present name and file type.
function M.is_current(server, buf)
  return M.is_open(server, buf) and opened[buf].uri == M.uri(buf) and opened[buf].language == vim.bo[buf].filetype
end

function M.buffer(uri)
  for buf, document in pairs(opened) do
    if document.uri == uri and api.nvim_buf_is_loaded(buf) then
      return buf
    end
  end
end

function M.buffers()
  return vim.tbl_filter(api.nvim_buf_is_loaded, vim.tbl_keys(opened))
end

function M.close(buf)
  local document = opened[buf]
  if document and M.is_open(document.server, buf) and not document.server:is_stopped() then
    if not document.is_unnamed then
      vim.lsp.buf_detach_client(buf, document.server.id)
    end
    if document.is_unnamed or document.uri ~= M.uri(buf) then
      document.server:notify('textDocument/didClose', { textDocument = { uri = document.uri } })
    end
  end
  opened[buf] = nil
end

function M.open(server, buf)
  M.close(buf)
  local tick = api.nvim_buf_get_changedtick(buf)
  local document = { server = server, uri = M.uri(buf), language = vim.bo[buf].filetype, tick = tick, version = 0 }
  document.is_unnamed, document.is_reattached = api.nvim_buf_get_name(buf) == '', was_attached[buf]
  opened[buf] = document
  if document.is_unnamed then
    local item = { uri = document.uri, languageId = document.language, version = 0, text = text_of(buf) }
    server:notify('textDocument/didOpen', { textDocument = item })
  else
    was_attached[buf] = true
    vim.lsp.buf_attach_client(buf, server.id)
  end
end

--- The version of the server's copy, after bringing that up to date.
function M.version(buf)
  local document, tick = opened[buf], api.nvim_buf_get_changedtick(buf)
  local reported = not document.is_unnamed and vim.lsp.util.buf_versions[buf] or 0
  -- Neovim 0.12 stops reporting a buffer for good once it has changed with no server attached.
  if (document.is_unnamed or document.is_reattached) and tick ~= document.tick and tick ~= reported then
    document.tick, document.version = tick, tick
    document.server:notify('textDocument/didChange', {
      textDocument = { uri = document.uri, version = tick },
      contentChanges = { { text = text_of(buf) } },
    })
  end
  return math.max(document.version, reported)
end

function M.identifier(buf)
  M.version(buf)
  return { uri = opened[buf].uri }
end

function M.position(buf, row, col)
  local line = api.nvim_buf_get_lines(buf, row, row + 1, false)[1] or ''
  return { line = row, character = vim.str_utfindex(line, opened[buf].server.offset_encoding, math.min(col, #line), false) }
end

function M.range(buf, row, col, end_row, end_col)
  return { start = M.position(buf, row, col), ['end'] = M.position(buf, end_row, end_col) }
end

function M.at_cursor()
  local buf, cursor = api.nvim_get_current_buf(), api.nvim_win_get_cursor(0)
  return { textDocument = M.identifier(buf), position = M.position(buf, cursor[1] - 1, cursor[2]) }
end

return M
