# The coding agents that are known with no configuration, and the marks that each leaves.
#
#   emails    of an author or a co-author
#   logins    of the forge's account: a pull request's author, or the LOGIN of
#             123+LOGIN@users.noreply.github.com. None is a name that a person may bear
#   suffixes  of an author's name
#   products  as in "Generated with PRODUCT", "Made-with: PRODUCT" or "AI-assisted: PRODUCT"
#   trailers  keys that only this agent writes
#   branches  regular expressions for the start of a branch's name
#
# Case is ignored.
claude:
  emails: [noreply@anthropic.com, claude@anthropic.com, claude@users.noreply.github.com]
  logins: ["claude[bot]", "claude-code[bot]", "anthropic-code-agent[bot]"]
  products: [Claude Code, Claude Opus, Claude Sonnet, Claude Haiku, "Claude:claude"]
  trailers: [claude-session]
  branches: [claude/]
copilot:
  emails: [copilot@github.com]
  logins: [Copilot, "copilot-swe-agent[bot]"]
  products: [Copilot, GitHub Copilot]
  branches: [copilot/]
cursor:
  emails: [cursoragent@cursor.com]
  logins: [cursoragent, "cursor[bot]"]
  products: [Cursor]
  branches: [cursor/]
codex:
  emails: [noreply@openai.com, codex@openai.com]
  logins: [Codex, "chatgpt-codex-connector[bot]", "openai-code-agent[bot]"]
  products: [Codex, OpenAI Codex]
  branches: [codex/]
devin:
  logins: ["devin-ai-integration[bot]"]
  products: [Devin AI, "Devin]"]  # the second is the text of a Markdown link
  branches: [devin/]
aider:
  emails: [noreply@aider.chat, aider@aider.chat]
  suffixes: [" (aider)"]
  products: [aider]
jules:
  logins: ["google-labs-jules[bot]"]
  products: [Google Jules]
  branches: [jules/, 'jules[-_](wip_)?\d{6}']
gemini:
  emails: [gemini-cli@google.com]
  logins: [gemini-cli, "gemini-cli[bot]", "gemini-code-assist[bot]"]
  products: [Gemini CLI, gemini-cli, Gemini Code Assist]
openhands:
  emails: [openhands@all-hands.dev]
  logins: [openhands-agent, "openhands-ai[bot]"]
  products: [OpenHands]
  branches: [openhands/, openhands-fix-, openhands-workspace-]
coding-agent: {}  # stands for any other, as in `crewgate judge --agent coding-agent`
