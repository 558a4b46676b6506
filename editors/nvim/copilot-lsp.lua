-- Next edits from lsp-ai in copilotlsp-nvim/copilot-lsp, which counts columns in UTF-16.
vim.lsp.config('lsp-ai', {
  cmd = { 'lsp-ai' },
  root_markers = { '.git' },
  capabilities = { general = { positionEncodings = { 'utf-16' } } },
  on_init = function(client)
    require('copilot-lsp.nes').lsp_on_init(client, vim.api.nvim_create_augroup('lsp-ai-nes', {}))
  end,
})
vim.lsp.enable('lsp-ai')

vim.keymap.set('n', '<Tab>', function()
  local nes = require('copilot-lsp.nes')
  return (nes.walk_cursor_start_edit() or nes.apply_pending_nes()) and '' or '<Tab>'
end, { expr = true })
