-- Completion menus. Ghost text gives way to one whenever its key would not give what it shows.
local keys = require('lsp-ai.keys')

local M = {}
local open = {} -- by plugin
local is_cmp_watched, changed

function M.is_open()
  return vim.fn.pumvisible() == 1 or next(open) ~= nil
end

function M.have_the_key()
  if vim.fn.pumvisible() == 1 then
    return vim.fn.complete_info({ 'selected' }).selected ~= -1 or keys.is_taken('accept')
  end
  return next(open) ~= nil and keys.is_taken('accept')
end

local function noting(plugin, is_open)
  return function()
    open[plugin] = is_open or nil
    vim.schedule(changed)
  end
end

--- nvim-cmp may be loaded at any time. Its `visible()` is no use, as it waits for the sources.
function M.find_cmp()
  local cmp = not is_cmp_watched and package.loaded.cmp
  if type(cmp) == 'table' and cmp.event then
    is_cmp_watched = true
    cmp.event:on('menu_opened', noting('cmp', true))
    cmp.event:on('menu_closed', noting('cmp', false))
  end
end

function M.watch(on, callback)
  changed = callback
  on('User', noting('blink', true), 'BlinkCmpMenuOpen')
  on('User', noting('blink', false), 'BlinkCmpMenuClose')
  on({ 'CompleteChanged', 'CompleteDone' }, function()
    vim.schedule(changed)
  end)
end

return M
