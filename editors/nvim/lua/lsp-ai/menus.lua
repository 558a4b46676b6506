-- Completion menus. Ghost text gives way to one whenever its key would not give what it shows.
local config = require('lsp-ai.config')
local keys = require('lsp-ai.keys')

local M = {}
local BESIDE_THE_MENU = { snippet_forward = true, snippet_backward = true, fallback = true, fallback_to_mappings = true }
local open = {} -- by plugin
local is_cmp_watched, changed

function M.is_open()
  return vim.fn.pumvisible() == 1 or next(open) ~= nil
end

--- Whether blink.cmp's commands for our key do anything with its menu. A function of the user's may.
local function blink_acts_on(lhs)
  local is_known, mappings = pcall(function()
    return require('blink.cmp.keymap').get_mappings(require('blink.cmp.config').keymap, 'default')
  end)
  for key, commands in pairs(is_known and mappings or {}) do
    if vim.keycode(key) == vim.keycode(lhs) then
      return vim.iter(commands):any(function(command)
        return not BESIDE_THE_MENU[command]
      end)
    end
  end
  return true
end

function M.have_the_key()
  if vim.fn.pumvisible() == 1 then
    return vim.fn.complete_info({ 'selected' }).selected ~= -1 or keys.is_taken('accept')
  elseif not (next(open) and keys.is_taken('accept')) then
    return false
  end
  return open.cmp or blink_acts_on(config.values.keys.accept)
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
