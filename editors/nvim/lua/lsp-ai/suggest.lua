-- Asks for a suggestion on every key, and for other candidates when the user does.
local client = require('lsp-ai.client')
local documents = require('lsp-ai.documents')
local ghost = require('lsp-ai.ghost')
local keys = require('lsp-ai.keys')
local macros = require('lsp-ai.macros')
local menus = require('lsp-ai.menus')
local messages = require('lsp-ai.messages')
local switch = require('lsp-ai.switch')

local api = vim.api
local M = {}
local INVOKED, AUTOMATIC = 1, 2
local REST_MS = 250

local pending -- { cancel, is_explicit }
local candidates -- { at, list, index }, or { at, steps } until they come
local is_chosen = false -- the user has picked the candidate on show, so no later answer replaces it
local asked_at, changed_tick, rest_timer

local function place(shift)
  local row, col = unpack(api.nvim_win_get_cursor(0))
  return ('%d:%d:%d:%d'):format(api.nvim_get_current_buf(), api.nvim_buf_get_changedtick(0), row, col + (shift or 0))
end

local function inserting()
  return api.nvim_get_mode().mode:sub(1, 1) == 'i'
end

local function cancel()
  local request = pending
  pending, candidates = nil, nil
  if request then
    request.cancel()
  end
end

--- `answered` gets the suggestions, or an error, if the cursor is still there.
local function send(server, method, params, is_explicit, answered)
  if pending and pending.is_explicit then -- the server answers an automatic one at once by itself
    pending.cancel()
  end
  local at, request = place(), { is_explicit = is_explicit }
  local function handler(err, result)
    if pending ~= request then
      return
    end
    pending = nil
    if at == place() and inserting() then
      local found = result and {}
      for _, item in ipairs(result and result.items or {}) do
        found[#found + 1] = ghost.suggestion_of(item, server.offset_encoding)
      end
      answered(found, err and not err.is_cancelled and err.message)
    end
  end
  asked_at, pending, changed_tick = at, request, api.nvim_buf_get_changedtick(0)
  if is_explicit then
    request.cancel = client.request(method, params, handler)
  else
    local _, id = server:request(method, params, handler)
    function request.cancel()
      return id and server.requests[id] and server:cancel_request(id)
    end
  end
end

local function ask(kind)
  local buf = api.nvim_get_current_buf()
  local server = client.get(buf)
  is_chosen = is_chosen and kind == AUTOMATIC and ghost.remaining() ~= nil
  if not server or is_chosen or (kind == AUTOMATIC and not switch.is_on(buf)) then
    return
  end
  local params, said = documents.at_cursor(), messages.history[#messages.history]
  params.context, candidates = { triggerKind = kind }, nil
  send(server, 'textDocument/inlineCompletion', params, kind == INVOKED, function(found, failure)
    if found and found[1] then
      return ghost.show(found[1])
    elseif found then
      ghost.clear()
    end
    if kind == INVOKED and (found or failure) and said == messages.history[#messages.history] then
      messages.show('lsp-ai: ' .. (failure or 'no suggestion here'), failure ~= nil)
    end
  end)
end

local function report_rest()
  rest_timer = rest_timer or vim.uv.new_timer()
  local at = place()
  rest_timer:start(REST_MS, 0, vim.schedule_wrap(function()
    local buf = api.nvim_get_current_buf()
    local server = client.get(buf)
    if server and switch.is_on(buf) and at == place() and at ~= asked_at then
      server:notify('lspAi/cursor', documents.at_cursor())
    end
  end))
end

function M.leave()
  cancel()
  ghost.clear()
  asked_at = nil
end

--- With automatic pairs, typing a closer only moves the cursor.
local function has_typed_over_closer()
  local col = api.nvim_win_get_cursor(0)[2]
  return asked_at == place(-1) and api.nvim_get_current_line():sub(col, col):find('[%)%]}>"\'`]') ~= nil
end

local function on_insert_event()
  if place() == asked_at then
    return
  end
  menus.find_cmp()
  if api.nvim_buf_get_changedtick(0) ~= changed_tick or has_typed_over_closer() then
    changed_tick, asked_at = api.nvim_buf_get_changedtick(0), place() -- one key fires two events
    if pending and pending.is_explicit then
      cancel()
    end
    ghost.draw()
    ask(AUTOMATIC)
  else -- the cursor only moved
    M.leave()
    report_rest()
  end
end

--- The server for something that the user has asked for, or a message.
local function server_here()
  local buf = api.nvim_get_current_buf()
  return client.get(buf) or messages.show('lsp-ai: ' .. client.absence(buf), true)
end

function M.trigger()
  macros.record('')
  if server_here() then
    ask(INVOKED)
  end
end

local function step(steps)
  local count = #candidates.list
  candidates.index, is_chosen = (candidates.index + steps - 1) % count + 1, true
  ghost.show(candidates.list[candidates.index], ('%d/%d'):format(candidates.index, count))
end

--- The one on show stays the first, though the server may have moved on from it.
local function after(current, found)
  return vim.list_extend({ current }, vim.tbl_filter(function(each)
    return not (current and (vim.startswith(each.text, current.text) or vim.startswith(current.text, each.text)))
  end, found))
end

function M.cycle(steps)
  macros.record('')
  local server = inserting() and server_here()
  if not server then
    return
  elseif candidates and candidates.at == place() then
    candidates.steps = candidates.steps + steps
    return candidates.list and step(steps)
  end
  cancel()
  local current, own = ghost.current(), { at = place(), steps = steps }
  if current then
    ghost.show(current, '1/…')
  end
  send(server, 'lspAi/candidates', documents.at_cursor(), true, function(found, failure)
    own.list, own.index = after(current, found or {}), current and 1 or 0
    if found and own.list[1] then
      return step(own.steps)
    end
    candidates = nil
    if current then
      ghost.show(current)
    end
    if found or failure then
      messages.show('lsp-ai: ' .. (failure or 'no suggestion here'), failure ~= nil)
    end
  end)
  candidates = own
end

function M.dismiss()
  macros.record('')
  local buf = api.nvim_get_current_buf()
  local server = client.get(buf)
  if server and ghost.remaining() then
    server:notify('lspAi/dismiss', { textDocument = documents.identifier(buf) })
  end
  M.leave()
end

function M.watch(on)
  on({ 'TextChangedI', 'TextChangedP', 'CursorMovedI' }, on_insert_event)
  -- Unless this is watched, Neovim gathers waiting letters, and evaluates the mapping after them before it inserts them.
  on('InsertCharPre', function() end)
  on('InsertEnter', function()
    vim.schedule(function() -- by then the cursor has moved for `a` or `A`, and lazy plugins have mapped their keys
      keys.reclaim()
      menus.find_cmp()
      if inserting() and place() ~= asked_at then
        changed_tick = api.nvim_buf_get_changedtick(0)
        ask(AUTOMATIC)
      end
    end)
  end)
  on({ 'CursorMoved', 'BufEnter' }, report_rest)
  on('BufLeave', M.leave)
  on('ModeChanged', function() -- InsertLeave misses Ctrl-C
    if not inserting() then
      M.leave()
    end
  end)
  on('WinScrolled', ghost.draw)
  menus.watch(on, ghost.draw)
end

-- They are for the last request that was answered.
client.on('refresh', function(items)
  local server = client.get(api.nvim_get_current_buf())
  local is_for_here = server and not pending and asked_at == place() and inserting()
  local suggestion = is_for_here and not is_chosen and items[1] and ghost.suggestion_of(items[1], server.offset_encoding)
  if suggestion then
    ghost.show(suggestion)
  end
end)
client.on('attach', function(buf)
  if buf == api.nvim_get_current_buf() then
    if inserting() then
      ask(AUTOMATIC)
    end
    report_rest()
  end
end)

return M
