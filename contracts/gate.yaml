code_contract:
  module: gate
  owner: backend
  paths: ["bot/crewgate/gate/**"]
  forbidden:
    - id: LAYERS
      text: Imports of a later layer
      check:
        imports:
          - crewgate.memory
          - crewgate.tools
          - crewgate.crews
          - crewgate.llm
          - crewgate.agents
          - crewgate.orchestrator
          - crewgate.forge
          - crewgate.starter
          - crewgate.mcp
          - crewgate.cli
