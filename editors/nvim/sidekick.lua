-- Next edits from lsp-ai in folke/sidekick.nvim, which uses the server that has "copilot" in its name.
vim.lsp.config('lsp-ai-copilot', { cmd = { 'lsp-ai' }, root_markers = { '.git' } })
vim.lsp.enable('lsp-ai-copilot')

require('sidekick').setup({})
vim.keymap.set('n', '<Tab>', function()
  return require('sidekick').nes_jump_or_apply() and '' or '<Tab>'
end, { expr = true })
