-- Our plugin, for the typist's --nvim-init. LSP_AI_OPTIONS names a JSON file of settings.
local root = vim.fs.dirname(vim.fs.dirname(vim.fs.abspath(debug.getinfo(1, 'S').source:sub(2))))
vim.opt.runtimepath:append(root .. '/editors/nvim')
local file = vim.env.LSP_AI_OPTIONS
require('lsp-ai').setup({ init_options = file and vim.json.decode(table.concat(vim.fn.readfile(file), '\n')) })
