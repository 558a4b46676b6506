-- Select, instruct, review. The server holds the verdicts, and the buffer changes once, when every hunk has one.
local Region = require('lsp-ai.region')
local Review = require('lsp-ai.review')
local chat_model = require('lsp-ai.chat_model')
local client = require('lsp-ai.client')
local documents = require('lsp-ai.documents')
local messages = require('lsp-ai.messages')

local api = vim.api
local M = {}
local Rewrite = {} -- { id, region, win, review, cancel }, and the last answer's `view`
Rewrite.__index = Rewrite

local STEP_MS = 2000
local count = 0

local function complain(text)
  messages.show('lsp-ai: ' .. text, true)
end

local function prompt(label, answered)
  vim.ui.input({ prompt = label }, function(instruction)
    answered(instruction and instruction:find('%S') and instruction or nil)
  end)
end

function Rewrite:close()
  local is_current = api.nvim_get_current_buf() == self.review.buf
  self.review:close()
  if is_current and api.nvim_win_is_valid(self.win) then
    api.nvim_set_current_win(self.win)
  end
end

function Rewrite:draw()
  local row = self.region:place()
  if not row then
    return self:close()
  end
  local old_lines = vim.tbl_filter(function(line)
    return line.text:sub(1, 1) ~= '+'
  end, self.view.lines)
  self.review:draw(self.view, row, row + #old_lines - 1)
  self.review:go_to(self.view.current)
end

--- `code` is reviewed as it is, in place of a model's reply.
function Rewrite:ask(instruction, code)
  local buf = self.region.buf
  local row, col, end_row, end_col = self.region:place()
  if not (row and client.get(buf)) then
    complain(row and client.absence(buf) or 'the buffer has been closed')
    return self.view or self:close()
  end
  local params = {
    id = self.id,
    textDocument = documents.identifier(buf),
    range = documents.range(buf, row, col, end_row, end_col),
    instruction = instruction,
    code = code,
    wholeLines = true,
  }
  self.review:wait(row, 'Waiting for the model… q cancels')
  self.cancel = client.request('lspAi/review', params, function(err, view)
    self.cancel = nil
    if self.is_closed then
      return
    elseif view then
      self.view = view
    elseif not err.is_cancelled then
      complain(err.message)
    end
    if self.view then
      self:draw()
    else
      self:close()
    end
  end)
end

--- The server reads a CR as part of a line's end, or else as a space.
local function without_crs(lines)
  return vim.tbl_map(function(line)
    return (line:gsub('\r', ' '):gsub(' +$', ''))
  end, lines)
end

--- As one undo step. Returns false, and does nothing, if the old lines are not at `row`.
local function apply(buf, row, result)
  local old = vim.split(result.oldText, '\n', { plain = true })
  if not vim.deep_equal(without_crs(api.nvim_buf_get_lines(buf, row, row + #old, false)), without_crs(old)) then
    return false
  end
  api.nvim_buf_call(buf, function()
    vim.go.undolevels = vim.go.undolevels -- closes the undo step
    for change in vim.iter(result.changes):rev() do
      api.nvim_buf_set_lines(buf, row + change.start, row + change.start + change.removed, true, change.lines)
    end
    vim.go.undolevels = vim.go.undolevels
  end)
  return true
end

function Rewrite:finish(result)
  local buf = self.region.buf
  local row = self.region:place()
  local accepted = #result.changes
  if accepted > 0 and not (row and vim.bo[buf].modifiable) then
    return complain('the buffer has been closed, or is not modifiable; :q drops the rewrite')
  elseif accepted > 0 and not apply(buf, row, result) then
    return complain('those lines have changed; undo that and press a, or press r to ask again')
  end
  self:close()
  messages.show(('lsp-ai: applied %d of %d hunks'):format(accepted, #self.view.verdicts))
end

--- It waits for the answer, since the next key is for the hunk that the cursor then goes to.
function Rewrite:step(step)
  if self.cancel then
    return step == 'rejectRest' and self.cancel()
  end
  local server = client.get()
  local params = { id = self.id, step = step, hunk = self.review:hunk() }
  local answer = server and server:request_sync('lspAi/reviewStep', params, STEP_MS)
  if not (answer and answer.result) then
    local problem = answer and answer.err and answer.err.message or 'the server does not answer'
    return complain(problem .. '; :q drops the rewrite')
  end
  self.view = answer.result
  self:draw()
  if self.view.result and not self.is_closed then
    self:finish(self.view.result)
  end
end

function Rewrite:refine()
  if not self.cancel then
    prompt('Refine: ', function(instruction)
      return instruction and not (self.is_closed or self.cancel) and self:ask(instruction)
    end)
  end
end

function Rewrite:keys()
  local function to(method, argument)
    return function()
      method(self, argument)
    end
  end
  local function move(_, by)
    return not self.cancel and self.review:go_to(self.review:hunk() + by)
  end
  return {
    y = to(self.step, 'accept'),
    n = to(self.step, 'reject'),
    a = to(self.step, 'acceptRest'),
    q = to(self.step, 'rejectRest'),
    u = to(self.step, 'undo'),
    r = to(self.refine),
    [']c'] = to(move, 1),
    ['[c'] = to(move, -1),
  }
end

function M.begin(region, win, instruction, code)
  count = count + 1
  local self = setmetatable({ id = tostring(count), region = region, win = win }, Rewrite)
  self.review = Review.open(region.buf, win, self:keys(), function()
    self.is_closed = true
    region:release()
    if self.cancel then
      self.cancel()
    end
  end)
  vim.cmd.stopinsert()
  self:ask(instruction, code)
end

function M.start(instruction, range)
  local region, win = Region.selected(range) or Region.current_line(), api.nvim_get_current_win()
  local function go(text)
    if text and region:place() and api.nvim_win_is_valid(win) then
      return M.begin(region, win, text)
    end
    region:release()
  end
  if not vim.bo.modifiable or not client.await(region.buf) then
    complain(vim.bo.modifiable and client.absence(region.buf) or 'the buffer is not modifiable')
    return go(nil)
  end
  chat_model.ensure(function(has_one)
    if has_one and not (instruction and instruction:find('%S')) then
      return prompt('Rewrite: ', go)
    end
    go(has_one and instruction)
  end)
end

return M
