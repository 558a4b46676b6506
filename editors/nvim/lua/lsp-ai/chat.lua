-- A conversation in a prompt buffer, about the code that the user came from.
local Region = require('lsp-ai.region')
local chat_model = require('lsp-ai.chat_model')
local client = require('lsp-ai.client')
local documents = require('lsp-ai.documents')
local messages = require('lsp-ai.messages')
local switch = require('lsp-ai.switch')

local api = vim.api
local M = {}
local PROMPT, WIDE_COLUMNS = '> ', 120
local chat -- { buf, id, has_begun, region, is_selection, cancel }
local tokens = 0

local function prompt_row(buf)
  return api.nvim_buf_get_mark(buf, ':')[1]
end

local function label(own)
  local sees = own.region and own.region:place() and client.get(own.region.buf) and own.region:name() or 'no code'
  local hint = own.cancel and 'answering… Ctrl-C stops' or 'Enter sends, ga applies code'
  for _, win in ipairs(vim.fn.win_findbuf(own.buf)) do
    vim.wo[win][0].winbar = ('Chat sees %s  %s'):format(sees:gsub('%c', ' '):gsub('%%', '%%%%'), hint)
  end
end

local function look_at(own, region, is_selection)
  if own.region then
    own.region:release()
  end
  own.region, own.is_selection = region, is_selection
end

--- Adds to the end of the line above the prompt.
local function append(own, text)
  local row, lines = prompt_row(own.buf) - 1, vim.split(text:gsub('[%z\r]', ''), '\n', { plain = true })
  api.nvim_buf_set_text(own.buf, row - 1, -1, row - 1, -1, { table.remove(lines, 1) })
  vim.fn.appendbufline(own.buf, row, lines)
end

local function code_of(own)
  local region = own.region
  if region and region:place() and client.await(region.buf) then
    return { textDocument = documents.identifier(region.buf), range = documents.range(region.buf, region:place()) }
  end
  return {}
end

local function send(own, question)
  if not question:find('%S') then
    return
  elseif own.cancel then
    own.cancel()
  end
  if not client.await() then
    return append(own, ('\n\n(%s)\n'):format(client.absence()))
  end
  tokens = tokens + 1
  local params, heard = code_of(own), ''
  params.id = own.id
  params.message = question
  params.continues = own.has_begun
  params.partialResultToken = 'lsp-ai-chat/' .. tokens
  own.has_begun = true
  append(own, '\n\n')
  client.streams[params.partialResultToken] = function(piece)
    heard = heard .. piece
    append(own, piece)
  end
  own.cancel = client.request('lspAi/chat', params, function(err, result)
    client.streams[params.partialResultToken], own.cancel = nil, nil
    if own.is_closed then
      return
    end
    local answer = result and result.text or heard
    local rest = vim.startswith(answer, heard) and answer:sub(#heard + 1) or ''
    append(own, rest .. (err and ('%s(%s)'):format(heard ~= '' and '\n\n' or '', err.message) or '') .. '\n')
    label(own)
  end)
  label(own)
end

local function create()
  local buf = api.nvim_create_buf(false, true)
  local own = { buf = buf, id = tostring(vim.uv.hrtime()) }
  local function stop()
    return own.cancel and own.cancel()
  end
  local function on(event, callback)
    api.nvim_create_autocmd(event, { buffer = buf, callback = callback })
  end
  local leftover = vim.fn.bufnr('^lsp-ai://chat$') -- after `:bdelete`, or from a session
  if leftover ~= -1 then
    api.nvim_buf_delete(leftover, { force = true })
  end
  api.nvim_buf_set_name(buf, 'lsp-ai://chat')
  vim.bo[buf].buftype = 'prompt'
  vim.fn.prompt_setprompt(buf, PROMPT)
  vim.fn.prompt_setinterrupt(buf, stop)
  vim.fn.prompt_setcallback(buf, function(question)
    send(own, question)
  end)
  vim.keymap.set('n', '<C-C>', stop, { buffer = buf })
  vim.keymap.set('n', 'ga', M.apply_code, { buffer = buf })
  on('WinEnter', function() -- a selection holds for as long as the user comes back from its buffer
    local from = vim.fn.win_getid(vim.fn.winnr('#'))
    local source = from ~= 0 and api.nvim_win_get_buf(from)
    if source and switch.is_file_like(source) and not (own.is_selection and own.region.buf == source) then
      look_at(own, Region.cursor(from), false)
      label(own)
    end
  end)
  on('BufUnload', function()
    own.is_closed = true
    look_at(own, nil, false)
    stop()
  end)
  return own
end

local function open(question, selection)
  if not chat or chat.is_closed then
    chat = create()
  end
  if api.nvim_get_current_buf() ~= chat.buf then
    local region, win = selection or Region.cursor(0), vim.fn.bufwinid(chat.buf)
    if win == -1 then
      win = api.nvim_open_win(chat.buf, true, { split = vim.o.columns >= WIDE_COLUMNS and 'right' or 'below' })
      vim.bo[chat.buf].filetype = 'markdown'
      for option, value in pairs({ wrap = true, linebreak = true, number = false, relativenumber = false, foldenable = false }) do
        vim.wo[win][0][option] = value
      end
    end
    api.nvim_set_current_win(win)
    look_at(chat, region, selection ~= nil)
  end
  label(chat)
  if question and question:find('%S') then
    if chat.cancel then
      chat.cancel()
    end
    vim.fn.append(prompt_row(chat.buf) - 1, vim.split(PROMPT .. question, '\n', { plain = true }))
    send(chat, question)
  end
  vim.cmd('startinsert!')
end

function M.open(question, range)
  local selection = Region.selected(range)
  chat_model.ensure(function(has_one)
    if has_one then
      open(question, selection)
    elseif selection then
      selection:release()
    end
  end)
end

--- The fenced block that the cursor is in, if it is in the chat.
local function block_at_cursor()
  local lines = api.nvim_get_current_buf() == chat.buf and api.nvim_buf_get_lines(chat.buf, 0, -1, true) or {}
  local first, fence
  for row, line in ipairs(lines) do
    if not fence then
      first, fence = row, line:match('^%s*(```+)')
    elseif vim.trim(line) == fence then
      if first <= vim.fn.line('.') and vim.fn.line('.') <= row then
        return table.concat(lines, '\n', first, row)
      end
      fence = nil
    end
  end
end

--- Reviews that block, or else the last reply's, in the code that the chat is about.
function M.apply_code()
  local params = chat and not chat.is_closed and code_of(chat) or {}
  local buf = params.range and chat.region.buf
  local win = buf and vim.fn.bufwinid(buf) or -1
  if win == -1 then
    return messages.show('lsp-ai: no window has the code that a chat is about', true)
  end
  params.id, params.block = chat.id, block_at_cursor()
  client.request('lspAi/codeBlock', params, function(err, found)
    if err or not api.nvim_win_is_valid(win) then
      return messages.show('lsp-ai: ' .. (err and err.message or 'the window has been closed'), true)
    end
    require('lsp-ai.rewrite').begin(Region.of_range(buf, found.range, client.get().offset_encoding), win, "the chat's code", found.code)
  end)
end

return M
