code_contract:
  module: repository
  owner: backend
  paths: ["bot/crewgate/repository/**"]
  forbidden:
    - id: LAYERS
      text: Imports of a later layer
      check:
        imports:
          - crewgate.analysis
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
