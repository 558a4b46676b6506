-- A macro would record the key that accepted a suggestion, and replay it with none on show. It gets the text instead.
local M = {}
local namespace = vim.api.nvim_create_namespace('lsp-ai.macros')
local typed, replaced -- what each key sent, and by its index what stands for it
local afterwards

--- Has the macro that is being recorded play `keys` for the key just pressed.
function M.record(keys)
  if typed and #typed > 0 then
    replaced[#typed] = (replaced[#typed] or '') .. keys
  end
end

local function rewritten(recorded)
  local pieces, at = {}, 1
  for index = 1, table.maxn(replaced) do
    if recorded:sub(at, at + #typed[index] - 1) ~= typed[index] then
      return recorded
    end
    pieces[index], at = replaced[index] or typed[index], at + #typed[index]
  end
  return table.concat(pieces) .. recorded:sub(at)
end

function M.finish()
  afterwards()
end

function M.watch(on)
  on('RecordingEnter', function()
    typed, replaced = {}, {}
    vim.on_key(function(_, sent)
      typed[#typed + 1] = sent ~= '' and sent or nil
    end, namespace)
  end)
  on('RecordingLeave', function()
    vim.on_key(nil, namespace)
    local name, recorded = vim.v.event.regname:lower(), vim.v.event.regcontents
    local new = typed and rewritten(recorded) or recorded
    typed = nil
    if new ~= recorded then
      function afterwards()
        local whole = vim.fn.getreg(name)
        if vim.endswith(whole, recorded) then
          vim.fn.setreg(name, whole:sub(1, -#recorded - 1) .. new, 'c')
        end
      end
      -- The register is not written yet, and a key that plays it may already be waiting.
      vim.api.nvim_feedkeys(vim.keycode("<Cmd>lua require('lsp-ai.macros').finish()<CR>"), 'in', false)
    end
  end)
end

return M
