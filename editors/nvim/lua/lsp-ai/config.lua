local M = { is_set = false }

local function defaults()
  return {
    enabled = true,
    next_edit = true,
    filetypes = {},
    keys = {
      accept = '<Tab>',
      accept_line = '<M-l>',
      accept_word = '<M-w>',
      next = '<M-]>',
      previous = '<M-[>',
      trigger = '<M-\\>',
      dismiss = '<C-]>',
      next_edit = '<Tab>',
      dismiss_next_edit = '<Esc>',
      ask_next_edit = '<M-\\>',
      apply_all = '<S-Tab>',
    },
  }
end

M.values = defaults()

function M.cmd()
  return M.values.cmd or vim.g.lsp_ai_cmd or { 'lsp-ai' }
end

local function warn(text, ...)
  vim.notify('lsp-ai: ' .. text:format(...), vim.log.levels.WARN)
end

function M.set(opts)
  opts = opts or {}
  for key in pairs(opts) do
    if defaults()[key] == nil and key ~= 'init_options' and key ~= 'cmd' then
      warn("unknown option `%s`; the server's settings go in `init_options`", key)
    end
  end
  local values = vim.tbl_deep_extend('force', defaults(), opts)
  if type(values.filetypes) ~= 'table' or values.filetypes[1] then
    warn('`filetypes` must be like { markdown = false }')
    values.filetypes = {}
  end
  for action in pairs(values.keys or {}) do
    if not defaults().keys[action] then
      warn('unknown key `%s`; see :help lsp-ai-keys', action)
      values.keys[action] = nil
    end
  end
  M.values, M.is_set = values, true
end

return M
