local M = { is_set = false }

local function defaults()
  return {
    enabled = true,
    next_edit = true,
    keys = {
      accept = '<Tab>',
      accept_line = '<M-l>',
      accept_word = '<M-w>',
      trigger = '<M-\\>',
      dismiss = '<C-]>',
      next_edit = '<Tab>',
      dismiss_next_edit = '<Esc>',
    },
  }
end

M.values = defaults()

function M.cmd()
  return M.values.cmd or vim.g.lsp_ai_cmd or { 'lsp-ai' }
end

function M.set(opts)
  opts = opts or {}
  for key in pairs(opts) do
    if defaults()[key] == nil and key ~= 'init_options' and key ~= 'cmd' then
      vim.notify(("lsp-ai: unknown option `%s`; the server's settings go in `init_options`"):format(key), vim.log.levels.WARN)
    end
  end
  M.values = vim.tbl_deep_extend('force', defaults(), opts)
  M.is_set = true
end

return M
