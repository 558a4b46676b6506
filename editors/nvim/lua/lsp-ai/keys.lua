-- Keys that are ours only while there is something for them to do.
local api = vim.api
local M = {}
local MENU_PLUGINS = { ['cmp.utils.keymap.set_map'] = 'nvim-cmp', ['blink.cmp'] = 'blink.cmp' }
local bindings = {} -- { mode, lhs, action, is_wanted, displaced, takers }
local copies = 0
local own_keys = {} -- by copy: its original's key, and a name that types that key without remapping

local function is_ours(mapping)
  return vim.startswith(mapping.desc or '', 'lsp-ai: ')
end

local function among(mappings, lhs)
  local raw = vim.keycode(lhs)
  return vim.iter(mappings):find(function(mapping)
    return mapping.lhsraw == raw or mapping.lhsrawalt == raw
  end)
end

--- `maparg` would give the buffer's own mapping, if there is one.
local function global(binding)
  local found = vim.fn.maparg(binding.lhs, binding.mode, false, true)
  if found.buffer == 1 then
    found = among(api.nvim_get_keymap(binding.mode), binding.lhs)
  end
  return found and next(found) and found or nil
end

local function describe(mapping)
  local source = mapping.callback and debug.getinfo(mapping.callback, 'S')
  local script = (mapping.sid or 0) > 0 and vim.fn.getscriptinfo({ sid = mapping.sid })[1]
  local file = source and ('%s:%d'):format(source.source:gsub('^@', ''), source.linedefined) or script and script.name
  return MENU_PLUGINS[mapping.desc] or ('`%s`%s'):format(mapping.desc or mapping.rhs or 'a function', file and ' in ' .. file or '')
end

--- Neovim does not remap a mapping's own key at the start of its result. In a copy, that key would come back to us.
function M.unlooped(keys, number)
  local own = own_keys[number]
  local is_loop = type(keys) == 'string' and vim.startswith(keys, own.key)
  return is_loop and own.unmapped .. keys:sub(#own.key + 1) or keys
end

local function unloop(new, name, binding)
  local unmapped, number = name:gsub('%)$', '-key)'), copies
  vim.keymap.set(binding.mode, unmapped, binding.lhs)
  own_keys[number] = { key = vim.keycode(binding.lhs), unmapped = vim.keycode(unmapped) }
  local callback, has_key_names = new.callback, new.replace_keycodes == 1
  if callback then
    new.replace_keycodes = 0
    function new.callback()
      local keys = callback()
      return M.unlooped(has_key_names and type(keys) == 'string' and vim.keycode(keys) or keys, number)
    end
  else
    new.rhs = ("v:lua.require'lsp-ai.keys'.unlooped(%s, %d)"):format(new.rhs, number)
  end
end

--- Neovim runs the copy as it would have run the original, with its own script, expression and remapping rules.
local function copy(mapping, binding)
  copies = copies + 1
  local name = ('<Plug>(lsp-ai-%d)'):format(copies)
  local rhs, lhs = vim.keycode(mapping.rhs or ''), vim.keycode(binding.lhs)
  local starts_with_itself = mapping.noremap == 0 and mapping.expr == 0 and vim.startswith(rhs, lhs)
  local new = vim.tbl_extend('force', mapping, { lhs = name, lhsraw = vim.keycode(name), mode = binding.mode })
  new.lhsrawalt, new.noremap = nil, starts_with_itself and 1 or mapping.noremap
  if mapping.noremap == 0 and mapping.expr == 1 then
    unloop(new, name, binding)
  end
  vim.fn.mapset(new)
  return name
end

local function take(binding)
  local old = global(binding)
  local fallback = old and copy(old, binding)
  local is_tab = binding.mode == 'i' and vim.keycode(binding.lhs) == '\t'
  binding.displaced = old
  vim.keymap.set(binding.mode, binding.lhs, function()
    local wanted = binding.is_wanted()
    if wanted and not (is_tab and fallback and vim.snippet.active({ direction = 1 })) then
      return ("<Cmd>lua require('lsp-ai').%s()<CR>"):format(wanted == true and binding.action or wanted)
    end
    -- A mapped key ends no abbreviation by itself.
    return fallback or (is_tab and '<C-]>' or '') .. binding.lhs
  end, { expr = true, desc = 'lsp-ai: ' .. binding.action })
end

--- `is_wanted` may give the name of another action to take.
function M.map(mode, lhs, action, is_wanted)
  table.insert(bindings, { mode = mode, lhs = lhs, action = action, is_wanted = is_wanted, takers = {} })
  take(bindings[#bindings])
end

function M.unmap_all()
  for binding in vim.iter(bindings):rev() do
    if is_ours(global(binding) or {}) then
      vim.keymap.del(binding.mode, binding.lhs)
      if binding.displaced then
        vim.fn.mapset(vim.tbl_extend('force', binding.displaced, { mode = binding.mode }))
      end
    end
  end
  bindings = {}
end

--- Goes in front of mappings made after ours. Whoever takes a key a second time keeps it, as do the menu plugins.
function M.reclaim()
  for _, binding in ipairs(bindings) do
    local mapping = vim.fn.maparg(binding.lhs, binding.mode, false, true)
    if mapping.buffer == 0 and not is_ours(mapping) and not MENU_PLUGINS[mapping.desc] then
      local taker = describe(mapping)
      if not binding.takers[taker] then
        binding.takers[taker] = true
        take(binding)
      end
    end
  end
end

--- Whether another mapping sees this action's key first.
function M.is_taken(action)
  return vim.iter(bindings):any(function(binding)
    return binding.action == action and not is_ours(vim.fn.maparg(binding.lhs, binding.mode, false, true))
  end)
end

--- Who has taken which keys, everywhere or in one of these buffers: a list of { lhs, action, taker, is_menu }.
function M.conflicts(buffers)
  local found = {}
  for _, binding in ipairs(bindings) do
    local mappings, seen = { global(binding) or false }, {}
    for _, buf in ipairs(buffers) do
      mappings[#mappings + 1] = among(api.nvim_buf_get_keymap(buf, binding.mode), binding.lhs)
    end
    for _, mapping in ipairs(mappings) do
      local taker = not mapping and 'an `unmap`' or not is_ours(mapping) and describe(mapping)
      if taker and not seen[taker] then
        seen[taker] = true
        local is_menu = mapping and MENU_PLUGINS[mapping.desc] ~= nil
        table.insert(found, { lhs = binding.lhs, action = binding.action, taker = taker, is_menu = is_menu })
      end
    end
  end
  return found
end

return M
