pmo:
  setup: python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
  checks:
    lint: ruff check && ruff format --check
    types: mypy
    tests: python -m pytest --quiet --numprocesses auto -m "not real"
  timeout: 1800
  protected: [".ci/**", "scripts/test"]
  agents:
    copilot: {authors: [Copilot], branches: ["copilot/**"]}
