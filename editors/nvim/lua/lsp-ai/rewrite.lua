-- Select, instruct, review. The buffer changes once, when every hunk has its verdict.
local Proposal = require('lsp-ai.proposal')
local Region = require('lsp-ai.region')
local Review = require('lsp-ai.review')
local client = require('lsp-ai.client')
local documents = require('lsp-ai.documents')
local messages = require('lsp-ai.messages')

local api = vim.api
local M = {}
local Rewrite = {} -- { region, win, review, rounds, decided, cancel }, and of the last answer { proposal, head, tail }
Rewrite.__index = Rewrite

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

function Rewrite:draw(number)
  self.review:draw(self.title, self.proposal)
  self.review:go_to(number)
end

--- The rounds so far. The last is as the user has left it, without the hunks that they rejected.
function Rewrite:earlier(old)
  if not (self.proposal and vim.deep_equal(self.proposal.old, old)) then
    return {}
  end
  local rounds, text = vim.deepcopy(self.rounds), table.concat(self.proposal:without_rejected(), '\n')
  if #text >= #self.head + #self.tail and vim.startswith(text, self.head) and vim.endswith(text, self.tail) then
    rounds[#rounds].text = text:sub(#self.head + 1, #text - #self.tail)
  end
  return rounds
end

function Rewrite:ask(instruction)
  local buf, row, col, end_row, end_col = self.region.buf, self.region:place()
  if not (row and client.get(buf)) then
    complain(row and client.absence(buf) or 'the buffer has been closed')
    return self.proposal or self:close()
  end
  local old = api.nvim_buf_get_lines(buf, row, end_row + 1, true)
  local head, tail, earlier = old[1]:sub(1, col), old[#old]:sub(end_col + 1), self:earlier(old)
  local title = ('%s: %s'):format(self.region:name(), instruction:gsub('%c', ' '))
  local params = { textDocument = documents.identifier(buf), instruction = instruction, earlier = earlier }
  params.range = documents.range(buf, row, col, end_row, end_col)
  self.review:write({ title, 'Waiting for the model… q cancels' })
  self.cancel = client.request('lspAi/rewrite', params, function(err, result)
    self.cancel = nil
    if self.is_closed then
      return
    end
    local text = result and head .. result.text .. tail
    local proposal = text and Proposal.new(old, text == '' and {} or vim.split(text, '\n', { plain = true }))
    if proposal and proposal.hunks[1] then
      self.proposal, self.head, self.tail, self.title, self.decided = proposal, head, tail, title, {}
      self.rounds = vim.list_extend(earlier, { { instruction = instruction, text = result.text } })
    elseif not (err and err.is_cancelled) then
      complain(err and err.message or 'the model changed nothing')
    end
    if self.proposal then
      self:draw(1)
    else
      self:close()
    end
  end)
end

function Rewrite:finish()
  local accepted, buf, row = #self.proposal:with_verdict('accepted'), self.region.buf, self.region:place()
  if accepted > 0 and not (row and vim.bo[buf].modifiable) then
    return complain('the buffer has been closed, or is not modifiable; :q drops the rewrite')
  elseif accepted > 0 and not self.proposal:apply(buf, row) then
    return complain('those lines have changed; undo that and press a, or press r to ask again')
  end
  self:close()
  messages.show(('lsp-ai: applied %d of %d hunks'):format(accepted, #self.proposal.hunks))
end

function Rewrite:decide(verdict, is_for_the_rest)
  if self.cancel then
    return verdict == 'rejected' and is_for_the_rest and self.cancel()
  end
  local hunks, number = self.proposal.hunks, self.review:hunk()
  for _, hunk in ipairs(is_for_the_rest and self.proposal:with_verdict(nil) or { hunks[number] }) do
    table.insert(self.decided, { hunk = hunk, was = hunk.verdict, number = number })
    hunk.verdict = verdict
  end
  for offset = 1, #hunks do
    local other = (number + offset - 1) % #hunks + 1
    if not hunks[other].verdict then
      return self:draw(other)
    end
  end
  self:draw(number)
  self:finish()
end

function Rewrite:undo()
  local last = not self.cancel and table.remove(self.decided)
  if last then
    last.hunk.verdict = last.was
    self:draw(last.number)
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
  local function to(method, first, second)
    return function()
      method(self, first, second)
    end
  end
  local function move(_, by)
    return not self.cancel and self.review:go_to(self.review:hunk() + by)
  end
  return {
    y = to(self.decide, 'accepted'),
    n = to(self.decide, 'rejected'),
    a = to(self.decide, 'accepted', true),
    q = to(self.decide, 'rejected', true),
    u = to(self.undo),
    r = to(self.refine),
    [']c'] = to(move, 1),
    ['[c'] = to(move, -1),
  }
end

local function begin(region, win, instruction)
  local self = setmetatable({ region = region, win = win }, Rewrite)
  self.review = Review.open(region.buf, self:keys(), function()
    self.is_closed = true
    region:release()
    if self.cancel then
      self.cancel()
    end
  end)
  vim.cmd.stopinsert()
  self:ask(instruction)
end

function M.start(instruction, range)
  local region, win = Region.selected(range) or Region.current_line(), api.nvim_get_current_win()
  local function go(text)
    if text and region:place() then
      return begin(region, win, text)
    end
    region:release()
  end
  if not vim.bo.modifiable or not client.await(region.buf) then
    complain(vim.bo.modifiable and client.absence(region.buf) or 'the buffer is not modifiable')
    go(nil)
  elseif instruction and instruction:find('%S') then
    go(instruction)
  else
    prompt('Rewrite: ', go)
  end
end

return M
