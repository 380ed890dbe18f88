pmo:
  setup: python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
  checks:
    lint: ruff check && ruff format --check
    types: mypy
    tests: python -m pytest --quiet --numprocesses auto -m "not real"
  timeout: 1800
  protected: [".ci/**", "scripts/test"]
  layers:
    - crewgate.cli
    - crewgate.mcp
    - crewgate.starter
    - crewgate.forge
    - crewgate.orchestrator
    - crewgate.agents
    - crewgate.llm
    - crewgate.crews
    - crewgate.tools
    - crewgate.memory
    - crewgate.gate
    - crewgate.reports
    - crewgate.sandbox
    - crewgate.pmo
    - crewgate.contracts
    - crewgate.refactoring
    - crewgate.analysis
    - crewgate.repository
    - crewgate.records
    - crewgate.base
  agents:
    copilot: {authors: [Copilot], branches: ["copilot/**"]}
