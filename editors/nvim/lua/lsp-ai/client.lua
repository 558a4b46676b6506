-- Starts the server and attaches buffers to it. One server, and so one copy of the model, serves them all.
local config = require('lsp-ai.config')
local progress = require('lsp-ai.progress')

local M = { messages = {}, progress = nil }
local ROOT_MARKERS = { '.git', '.hg', 'pyproject.toml', 'package.json', 'Cargo.toml', 'go.mod' }
local roots, warned = {}, false

function M.get(buf)
  return vim.lsp.get_clients({ name = 'lsp-ai', bufnr = buf })[1]
end

-- A message wider than the window would block Neovim with a prompt, so a long one floats instead.
function M.show(text, is_error)
  table.insert(M.messages, text)
  M.messages = vim.list_slice(M.messages, math.max(1, #M.messages - 19))
  if vim.fn.strdisplaywidth(text) < vim.v.echospace then
    return vim.notify(text, is_error and vim.log.levels.WARN or vim.log.levels.INFO)
  end
  local buf, width = vim.api.nvim_create_buf(false, true), math.max(1, vim.o.columns)
  vim.bo[buf].bufhidden = 'wipe'
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, { text })
  local win = vim.api.nvim_open_win(buf, false, {
    relative = 'editor',
    anchor = 'SW',
    row = vim.o.lines - vim.o.cmdheight - 1,
    col = 0,
    width = width,
    height = math.ceil(vim.fn.strdisplaywidth(text) / width),
    style = 'minimal',
    border = 'none',
    focusable = false,
    noautocmd = true,
  })
  vim.wo[win].wrap = true
  vim.wo[win].winhighlight = 'NormalFloat:' .. (is_error and 'WarningMsg' or 'Normal')
  vim.defer_fn(function()
    pcall(vim.api.nvim_win_close, win, true)
  end, 8000)
end

-- Neovim reports a stale edit in a message so long that its prompt swallows the user's next space.
local function apply_edit(err, params, context)
  for _, change in ipairs(params.edit.documentChanges or {}) do
    local document = change.textDocument
    if type(document.version) == 'number' then
      if (vim.lsp.util.buf_versions[vim.uri_to_bufnr(document.uri)] or 0) > document.version then
        return { applied = false, failureReason = 'the buffer has changed' }
      end
    end
  end
  return vim.lsp.handlers['workspace/applyEdit'](err, params, context)
end

local function handlers(on_refresh)
  return {
    ['workspace/applyEdit'] = apply_edit,
    ['lspAi/refresh'] = on_refresh,
    ['window/showMessage'] = function(_, params)
      M.show(params.message, params.type == vim.lsp.protocol.MessageType.Error)
    end,
    ['$/progress'] = function(err, params, context)
      local value = params.value
      progress.update(params.token, value)
      M.progress = value.kind ~= 'end' and (value.message or value.title) or nil
      vim.cmd.redrawstatus()
      return vim.lsp.handlers['$/progress'](err, params, context)
    end,
  }
end

function M.attach(buf, on_refresh)
  local name, cmd = vim.api.nvim_buf_get_name(buf), config.cmd()
  if vim.bo[buf].buftype ~= '' or name == '' or name:match('^%a[%w+.-]+://') or M.get(buf) then
    return
  end
  if vim.fn.executable(cmd[1]) == 0 then
    if not warned then
      M.show(('lsp-ai: `%s` is not on the PATH; install it, or set `cmd`'):format(cmd[1]), true)
    end
    warned = true
    return
  end
  local root = vim.fs.root(buf, { ROOT_MARKERS }) or vim.fn.getcwd()
  local running = M.get()
  if running and not roots[root] then
    local folder = { uri = vim.uri_from_fname(root), name = root }
    running:notify('workspace/didChangeWorkspaceFolders', { event = { added = { folder }, removed = {} } })
  end
  roots[root] = true
  vim.lsp.start({
    name = 'lsp-ai',
    cmd = cmd,
    root_dir = root,
    init_options = config.values.init_options,
    flags = { debounce_text_changes = 0 },
    capabilities = { experimental = { lspAi = { refresh = true, edits = true, jumps = true, longMessages = true } } },
    handlers = handlers(on_refresh),
    on_exit = function()
      roots, M.progress = {}, nil
      vim.schedule(progress.clear)
    end,
  }, {
    bufnr = buf,
    reuse_client = function(client)
      return client.name == 'lsp-ai' and not client:is_stopped()
    end,
  })
end

return M
