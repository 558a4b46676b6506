-- :LspAi
local M = {}

local function public(name)
  return { run = function()
    require('lsp-ai')[name]()
  end }
end

local function switching(name)
  return { words = { 'buffer' }, run = function(word)
    require('lsp-ai')[name]({ buffer = word == 'buffer' })
  end }
end

local COMMANDS = {
  apply_all = public('apply_all'),
  apply_code = public('apply_code'),
  cancel = public('cancel'),
  restart = public('restart'),
  off = switching('off'),
  on = switching('on'),
  toggle = switching('toggle'),
  status = { run = function()
    require('lsp-ai.status').report()
  end },
  log = { run = function()
    require('lsp-ai.messages').open_log(require('lsp-ai.config').cmd()[1])
  end },
  chat = { takes_text = true, run = function(text, range)
    require('lsp-ai.chat').open(text, range)
  end },
  rewrite = { takes_text = true, run = function(text, range)
    require('lsp-ai.rewrite').start(text, range)
  end },
}
local NAMES = vim.fn.sort(vim.tbl_keys(COMMANDS))

function M.run(args)
  local name, rest = args.args:match('^(%S*)%s*(.-)%s*$')
  local command = COMMANDS[name == '' and 'status' or name]
  if not command then
    require('lsp-ai.messages').show('lsp-ai: the commands are ' .. table.concat(NAMES, ', '), true)
  elseif rest ~= '' and not (command.takes_text or vim.list_contains(command.words or {}, rest)) then
    require('lsp-ai.messages').show(('lsp-ai: `%s` takes %s'):format(name, command.words and '`buffer` or nothing' or 'nothing'), true)
  else
    command.run(rest, args.range > 0 and { args.line1, args.line2 } or nil)
  end
end

function M.complete(lead, line)
  local name = line:match('Lsp%a*%s+(%S+)%s')
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, name and (COMMANDS[name] or {}).words or name and {} or NAMES)
end

return M
