code_contract:
  module: llm
  owner: backend
  paths: ["bot/crewgate/llm/**"]
  forbidden:
    - id: LAYERS
      text: Imports of a later layer, or of pmo or gate
      check:
        imports:
          - crewgate.pmo
          - crewgate.gate
          - crewgate.agents
          - crewgate.orchestrator
          - crewgate.forge
          - crewgate.starter
          - crewgate.mcp
          - crewgate.cli
