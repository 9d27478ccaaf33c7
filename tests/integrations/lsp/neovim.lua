-- Type a dead key, record what is underlined, apply the fix, and record what is left.
local seen = {}

local function wait_for(what, condition)
  assert(vim.wait(90000, condition, 20), "timed out waiting for " .. what)
end

local function session()
  vim.cmd.edit(vim.env.NOTE)
  wait_for("the server", function()
    return #vim.lsp.get_clients({ bufnr = 0, name = "kbcheck" }) > 0
  end)
  vim.fn.search([[Search for:\*\* \zs]])
  vim.cmd.normal({ "i`pão 🥐 quentinho`, `how to`, ", bang = true })
  wait_for("a diagnostic", function()
    return #vim.diagnostic.get(0) > 0
  end)
  local found = vim.diagnostic.get(0)[1]
  seen.code = found.code
  seen.underlined = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})[1]
  vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return vim.startswith(action.title, "Remove the dead key")
    end,
  })
  wait_for("the diagnostic to go", function()
    return #vim.diagnostic.get(0) == 0
  end)
  seen.line = vim.api.nvim_buf_get_lines(0, found.lnum, found.lnum + 1, true)[1]
end

local ok, problem = pcall(session)
seen.problem = not ok and tostring(problem) or nil
vim.fn.writefile({ vim.json.encode(seen) }, vim.env.REPORT)
vim.cmd("qall!")
