code_contract:
  module: crews
  owner: backend
  paths: ["bot/crewgate/crews/**"]
  forbidden:
    - id: LAYERS
      text: Imports of a later layer
      check:
        imports:
          - crewgate.llm
          - crewgate.agents
          - crewgate.orchestrator
          - crewgate.forge
          - crewgate.starter
          - crewgate.mcp
          - crewgate.cli
