if vim.g.loaded_lsp_ai then
  return
end
vim.g.loaded_lsp_ai = true

local commands = { 'toggle', 'restart', 'cancel', 'apply_all' }
vim.api.nvim_create_user_command('LspAi', function(args)
  if not vim.list_contains(commands, args.args) then
    return vim.notify('lsp-ai: the commands are ' .. table.concat(commands, ', '), vim.log.levels.ERROR)
  end
  require('lsp-ai')[args.args]()
end, {
  nargs = 1,
  complete = function()
    return commands
  end,
  desc = 'Control lsp-ai',
})

-- Deferred, so that a call to setup() from the user's config or plugin manager comes first.
vim.schedule(function()
  if not require('lsp-ai.config').is_set then
    require('lsp-ai').setup()
  end
end)
