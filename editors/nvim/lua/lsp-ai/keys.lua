-- Keys that are ours only while there is something for them to do.
local M = {}
local displaced = {} -- by mode and key: a <Plug> copy of the mapping that ours falls back to

--- Neovim runs the copy as it would have run the original, with its own script, expression and remapping rules.
local function keep(mode, lhs)
  local old = vim.fn.maparg(lhs, mode, false, true)
  if next(old) and old.buffer == 0 and not vim.startswith(old.desc or '', 'lsp-ai') then
    local name = ('<Plug>(lsp-ai-%s-%s)'):format(mode, vim.text.hexencode(lhs))
    local starts_with_itself = old.noremap == 0 and old.expr == 0 and vim.startswith(vim.keycode(old.rhs or ''), vim.keycode(lhs))
    old.lhs, old.lhsraw, old.lhsrawalt, old.mode = name, vim.keycode(name), nil, mode
    old.noremap = starts_with_itself and 1 or old.noremap
    vim.fn.mapset(old)
    displaced[mode .. lhs] = name
  end
end

function M.map(mode, lhs, action, is_wanted)
  keep(mode, lhs)
  vim.keymap.set(mode, lhs, function()
    if not is_wanted or is_wanted() then
      return ("<Cmd>lua require('lsp-ai').%s()<CR>"):format(action)
    end
    return displaced[mode .. lhs] or lhs
  end, { expr = true, desc = 'lsp-ai: ' .. action })
end

return M
