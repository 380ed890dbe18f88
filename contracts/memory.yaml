code_contract:
  module: memory
  owner: backend
  paths: ["bot/crewgate/memory/**"]
  forbidden:
    - id: LAYERS
      text: Imports of a later layer, or of pmo or gate
      check:
        imports:
          - crewgate.pmo
          - crewgate.gate
          - crewgate.tools
          - crewgate.crews
          - crewgate.llm
          - crewgate.agents
          - crewgate.orchestrator
          - crewgate.forge
          - crewgate.starter
          - crewgate.mcp
          - crewgate.cli
