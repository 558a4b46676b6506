-- lsp-ai in Neovim's completion menu, on Ctrl-Space, and no plugin. Copy this into init.lua.
vim.lsp.config('lsp-ai', {
  cmd = { 'lsp-ai' },
  root_markers = { '.git' },
  on_attach = function(client, buf)
    vim.lsp.completion.enable(true, client.id, buf)
  end,
})
vim.lsp.enable('lsp-ai')
vim.opt.completeopt = { 'menuone', 'noselect', 'popup' }
vim.keymap.set('i', '<C-Space>', vim.lsp.completion.get)
