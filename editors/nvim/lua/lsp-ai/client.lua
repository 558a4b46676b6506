-- Starts the server, keeps it running, and attaches buffers to it. One server serves them all.
local actions = require('lsp-ai.actions')
local config = require('lsp-ai.config')
local documents = require('lsp-ai.documents')
local messages = require('lsp-ai.messages')
local progress = require('lsp-ai.progress')
local relay = require('lsp-ai.relay')
local switch = require('lsp-ai.switch')

local api = vim.api
local M = {
  failure = nil, -- why there is no server, until the user restarts it
  progress = nil,
  jobs = {}, -- the open requests that the user is waiting for
  streams = {}, -- by token: who takes the pieces of a partial result
}
local VERSION = "2.0.0"
local ROOT_MARKERS = { '.git', '.hg', 'pyproject.toml', 'package.json', 'Cargo.toml', 'go.mod' }
local MOST_RESTARTS, CALM_MS, STOP_MS = 2, 5 * 60 * 1000, 5000
local server, roots, restarts, died_at = nil, {}, 0, 0
local listeners = {}

--- The events are `attach` (with a buffer), `refresh` (with later items), `status` (the server's has changed) and `activity` (ours has).
function M.on(event, listener)
  listeners[event] = vim.list_extend(listeners[event] or {}, { listener })
end

local function emit(event, ...)
  for _, listener in ipairs(listeners[event] or {}) do
    listener(...)
  end
end

--- The server, once it is ready, and has this buffer if one is given.
function M.get(buf)
  if server and server.initialized and not server:is_stopped() and (not buf or documents.is_open(server, buf)) then
    return server
  end
end

function M.is_starting()
  return server ~= nil and not server.initialized and not server:is_stopped()
end

--- Why `get` gives nothing.
function M.absence(buf)
  local exclusion = buf and switch.exclusion(buf)
  return exclusion and 'off in this buffer: ' .. exclusion
    or M.failure
    or M.is_starting() and 'the server is still starting'
    or 'the server is not running; try :LspAi restart'
end

--- A request that shows as busy, and is answered even if the server dies. Returns a function that cancels it.
function M.request(method, params, callback)
  local job = { server = server }
  function job.finish(err, result)
    if M.jobs[job] then
      M.jobs[job] = nil
      callback(err, result)
      emit('activity')
    end
  end
  function job.cancel()
    if M.jobs[job] and job.id and job.server.requests[job.id] then
      job.server:cancel_request(job.id)
    end
    job.finish({ message = 'cancelled', is_cancelled = true })
  end
  M.jobs[job] = true
  job.id = select(2, server:request(method, params, job.finish))
  if not job.id then
    vim.schedule_wrap(job.finish)({ message = 'the server has stopped' })
  end
  emit('activity')
  return job.cancel
end

local handlers = {
  ['workspace/applyEdit'] = function(_, params, context)
    return actions.apply_edit(params.edit, vim.lsp.get_client_by_id(context.client_id), M.attach)
  end,
  ['lspAi/refresh'] = function(_, params)
    emit('refresh', params.items)
  end,
  ['lspAi/statusChanged'] = function()
    emit('status')
  end,
  ['window/showMessage'] = function(_, params)
    messages.show(params.message, params.type == vim.lsp.protocol.MessageType.Error)
  end,
  ['window/logMessage'] = function(err, params, context)
    messages.record(params.message)
    return vim.lsp.handlers['window/logMessage'](err, params, context)
  end,
  ['$/progress'] = function(err, params, context)
    local value = params.value
    if not value.kind then
      return M.streams[params.token] and M.streams[params.token](value.text)
    end
    progress.update(params.token, value)
    M.progress = value.kind ~= 'end' and (value.message or value.title) or nil
    emit('activity')
    return vim.lsp.handlers['$/progress'](err, params, context)
  end,
}

local function fail(text)
  if M.failure ~= text then
    messages.show('lsp-ai: ' .. text, true)
  end
  M.failure = text
end

local function recover(had_started, cause)
  restarts, died_at = vim.uv.now() - died_at < CALM_MS and restarts + 1 or 1, vim.uv.now()
  if not had_started then
    fail(('the server did not start (%s); see :LspAi log'):format(cause))
  elseif restarts > MOST_RESTARTS then
    fail(('the server keeps stopping (%s); see :LspAi log, then :LspAi restart'):format(cause))
  else
    local tell = restarts == 1 and messages.show or messages.record
    tell(('lsp-ai: the server stopped (%s), and was restarted'):format(cause), true)
    M.attach_all()
  end
end

local function ended(rpc, was_asked_to, cause)
  for _, job in ipairs(vim.tbl_keys(M.jobs)) do
    if job.server.rpc == rpc then
      job.finish({ message = 'the server has stopped' })
    end
  end
  if server and server.rpc == rpc and vim.v.exiting == vim.NIL then
    local had_started = server.initialized
    server, M.progress = nil, nil
    progress.clear()
    if not was_asked_to then
      recover(had_started, cause)
    end
    emit('activity')
  end
end

--- Neovim's own connection, but we see what goes out, and how it ends.
local function connect(dispatchers)
  local rpc, was_asked_to
  rpc = vim.lsp.rpc.start(config.cmd(), vim.tbl_extend('force', dispatchers, {
    on_exit = function(code, signal)
      vim.schedule(function()
        ended(rpc, was_asked_to, signal ~= 0 and 'signal ' .. signal or 'exit code ' .. code)
      end)
      dispatchers.on_exit(0, 0) -- for any other, Neovim has a message that blocks typing with a prompt
    end,
  }))
  local request, terminate = rpc.request, rpc.terminate
  function rpc.request(method, params, ...)
    was_asked_to = was_asked_to or method == 'shutdown'
    return request(method, method == 'textDocument/codeAction' and actions.with_all_diagnostics(params) or params, ...)
  end
  function rpc.terminate()
    was_asked_to = true
    terminate()
  end
  return rpc
end

local function root_of(buf)
  return buf and api.nvim_buf_get_name(buf) ~= '' and vim.fs.root(buf, { ROOT_MARKERS }) or vim.fn.getcwd()
end

local function started(client)
  if server and server ~= client then -- `:lsp restart` has started one too
    server:stop(STOP_MS)
  end
  server, roots = client, { [client.root_dir] = true }
  if not config.values.enabled then -- before any document, which would load the model
    switch.tell(client, false)
  end
  vim.schedule(M.attach_all)
end

function M.start(buf)
  local program = config.cmd()[1]
  local missing = ('`%s` is not on the PATH; install it, or set `cmd`'):format(program)
  if server or (M.failure and M.failure ~= missing) then
    return
  elseif vim.fn.executable(program) == 0 then
    return fail(missing)
  end
  M.failure = nil
  local id = vim.lsp.start({
    name = 'lsp-ai',
    cmd = connect,
    root_dir = root_of(buf),
    init_options = config.values.init_options,
    flags = { debounce_text_changes = 0 },
    capabilities = {
      experimental = {
        lspAi = { version = VERSION, refresh = true, edits = true, jumps = true, longMessages = true, status = true, relay = true },
      },
    },
    handlers = vim.tbl_extend('error', handlers, relay),
    on_init = started,
  }, {
    attach = false,
    silent = true,
    reuse_client = function()
      return false
    end,
  })
  server = id and vim.lsp.get_client_by_id(id)
  if not server then
    fail(('`%s` cannot be run; try it in a shell'):format(program))
  end
  emit('activity')
end

--- Starts the server if need be, and waits for it. Only for what the user has just asked for.
function M.await(buf)
  if buf then
    M.attach(buf)
  else
    M.start()
  end
  vim.wait(10000, function()
    return not M.is_starting()
  end, 10)
  if buf then
    M.attach(buf)
  end
  return M.get(buf)
end

function M.attach(buf)
  if not api.nvim_buf_is_loaded(buf) or switch.exclusion(buf) then
    return documents.close(buf)
  elseif not M.get() then
    return M.start(buf)
  elseif documents.is_current(server, buf) then
    return
  end
  local root = root_of(buf)
  if not roots[root] then
    local folder = { uri = vim.uri_from_fname(root), name = root }
    server:notify('workspace/didChangeWorkspaceFolders', { event = { added = { folder }, removed = {} } })
  end
  roots[root] = true
  if switch.by_buffer[buf] ~= nil then
    switch.tell(server, switch.by_buffer[buf], documents.uri(buf))
  end
  documents.open(server, buf)
  emit('attach', buf)
end

function M.attach_all()
  M.attach(api.nvim_get_current_buf())
  for _, buf in ipairs(api.nvim_list_bufs()) do
    M.attach(buf)
  end
end

function M.restart()
  if server then
    server:stop(STOP_MS)
  end
  server, restarts, M.failure, M.progress = nil, 0, nil, nil
  progress.clear()
  M.attach_all()
end

function M.watch(on)
  on({ 'BufEnter', 'BufWritePost', 'BufFilePost', 'FileType' }, function(event)
    vim.schedule(function() -- by then the file type is known
      M.attach(event.buf)
    end)
  end)
  on({ 'BufFilePre', 'BufUnload' }, function(event)
    documents.close(event.buf)
  end)
end

return M
