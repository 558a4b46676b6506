-- lsp-ai with Neovim's own ghost text, and no plugin. Copy this into init.lua.
vim.lsp.config('lsp-ai', { cmd = { 'lsp-ai' }, root_markers = { '.git' }, flags = { debounce_text_changes = 0 } })
vim.lsp.enable('lsp-ai')
vim.lsp.inline_completion.enable()

-- Neovim would insert again what you have typed along with the ghost text, and accepts it even after you have strayed.
local function accept_rest(item)
  local row, col = unpack(vim.api.nvim_win_get_cursor(0))
  local start_row, start_col = item.range:to_extmark()
  local typed = start_row == row - 1 and col >= start_col and vim.api.nvim_get_current_line():sub(start_col + 1, col)
  if typed and vim.startswith(item.insert_text, typed) then
    local lines = vim.split(item.insert_text:sub(#typed + 1), '\n', { plain = true })
    vim.api.nvim_buf_set_text(0, start_row, col, start_row, col, lines)
    vim.api.nvim_win_set_cursor(0, { start_row + #lines, (#lines == 1 and col or 0) + #lines[#lines] })
  end
end

vim.keymap.set('i', '<Tab>', function()
  return vim.lsp.inline_completion.get({ on_accept = accept_rest }) and '' or '<Tab>'
end, { expr = true })
