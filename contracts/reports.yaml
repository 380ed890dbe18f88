code_contract:
  module: reports
  owner: backend
  paths: ["bot/crewgate/reports/**"]
  forbidden:
    - id: LAYERS
      text: Imports of a later layer
      check:
        imports:
          - crewgate.gate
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
