-- Tells the user things where they can be read, and keeps them for `:LspAi log`.
local api = vim.api
local M = { history = {} }
local SHOWN_MS, MOST_SHOWN, MOST_KEPT, LOG_TAIL_BYTES = 8000, 3, 200, 256 * 1024
local floating, win = {}, nil

local function draw()
  if win then
    pcall(api.nvim_win_close, win, true)
  end
  win = nil
  if #floating == 0 then
    return
  end
  local buf, width, height = api.nvim_create_buf(false, true), math.max(1, vim.o.columns), 0
  local namespace = api.nvim_create_namespace('lsp-ai.messages')
  vim.bo[buf].bufhidden = 'wipe'
  for row, message in ipairs(floating) do
    api.nvim_buf_set_lines(buf, row - 1, -1, false, { message.text })
    api.nvim_buf_set_extmark(buf, namespace, row - 1, 0, { end_col = #message.text, hl_group = message.group })
    height = height + math.max(1, math.ceil(api.nvim_strwidth(message.text) / width))
  end
  local bottom = vim.o.lines - vim.o.cmdheight - 1
  local would_cover_cursor = vim.fn.win_screenpos(0)[1] + vim.fn.winline() - 1 > bottom - height
  win = api.nvim_open_win(buf, false, {
    relative = 'editor',
    anchor = would_cover_cursor and 'NW' or 'SW',
    row = would_cover_cursor and 0 or bottom,
    col = 0,
    width = width,
    height = height,
    style = 'minimal',
    border = 'none',
    focusable = false,
    noautocmd = true,
  })
  vim.wo[win].wrap, vim.wo[win].winhighlight = true, 'NormalFloat:Normal'
end

local function float(text, is_error)
  local message = { text = text, group = is_error and 'WarningMsg' or 'Normal' }
  local function drop(is_dropped)
    floating = vim.iter(floating):filter(function(each)
      return not is_dropped(each)
    end):totable()
  end
  drop(function(each)
    return each.text == text
  end)
  table.insert(floating, message)
  floating = vim.list_slice(floating, math.max(1, #floating - MOST_SHOWN + 1))
  vim.schedule(function() -- no window can open in an expression mapping, or from the command-line window
    pcall(draw)
  end)
  vim.defer_fn(function()
    drop(function(each)
      return each == message
    end)
    pcall(draw)
  end, SHOWN_MS)
end

function M.record(text)
  table.insert(M.history, { time = os.date('%H:%M:%S'), text = text })
  if #M.history > MOST_KEPT then
    table.remove(M.history, 1)
  end
end

--- On the command line, 'showmode' would overwrite a message, and a long one would block Neovim with a prompt.
function M.show(text, is_error)
  text = text:gsub('%c+', ' ')
  M.record(text)
  local has_notifier = not debug.getinfo(vim.notify, 'S').source:match('vim[/\\]_[%w/\\]*editor')
  local can_echo = not is_error and api.nvim_get_mode().mode == 'n' and api.nvim_strwidth(text) < vim.v.echospace
  if has_notifier or can_echo then
    vim.notify(text, is_error and vim.log.levels.WARN or vim.log.levels.INFO)
  else
    float(text, is_error)
  end
end

--- Neovim writes the standard error of all servers to one file.
local function server_output(program)
  local file, lines = io.open(vim.lsp.log.get_filename(), 'rb'), {}
  if not file then
    return lines
  end
  file:seek('set', math.max(0, file:seek('end') - LOG_TAIL_BYTES))
  for line in file:lines() do
    local name, text = line:match('"rpc"%s+(%b"")%s+"stderr"%s+["\'](.*)["\']%s*$')
    if name == vim.inspect(program) then
      text = text:gsub('\\(.)', { n = '\n', r = '', t = '\t', ['\\'] = '\\', ['"'] = '"' })
      vim.list_extend(lines, vim.split(text, '\n', { trimempty = true }))
    end
  end
  file:close()
  return lines
end

function M.open_log(program)
  local lines = { "The server's output, from " .. vim.lsp.log.get_filename() }
  vim.list_extend(lines, server_output(program))
  vim.list_extend(lines, { '', 'Messages' })
  for _, message in ipairs(M.history) do
    vim.list_extend(lines, vim.split(message.time .. ' ' .. message.text, '\n'))
  end
  local buf = api.nvim_create_buf(false, true)
  api.nvim_buf_set_lines(buf, 0, -1, false, lines)
  vim.bo[buf].bufhidden, vim.bo[buf].modifiable = 'wipe', false
  api.nvim_win_set_cursor(api.nvim_open_win(buf, true, { split = 'below', win = -1 }), { #lines, 0 })
  vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = buf, nowait = true })
end

return M
