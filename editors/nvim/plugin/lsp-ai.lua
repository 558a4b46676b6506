if vim.g.loaded_lsp_ai then
  return
end
vim.g.loaded_lsp_ai = true

vim.api.nvim_create_user_command('LspAi', function(args)
  require('lsp-ai.commands').run(args)
end, {
  nargs = '*',
  range = true,
  complete = function(lead, line)
    return require('lsp-ai.commands').complete(lead, line)
  end,
  desc = 'Control lsp-ai',
})

-- Deferred, so that a call to setup() from the user's config or plugin manager comes first.
vim.schedule(function()
  if not require('lsp-ai.config').is_set then
    require('lsp-ai').setup()
  end
end)
