code_contract:
  module: analysis
  owner: backend
  paths: ["bot/crewgate/analysis/**"]
  forbidden:
    - id: LAYERS
      text: Imports of a later layer, or of repository
      check:
        imports:
          - crewgate.repository
          - crewgate.contracts
          - crewgate.pmo
          - crewgate.sandbox
          - crewgate.reports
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
