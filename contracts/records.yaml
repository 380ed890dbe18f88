code_contract:
  module: records
  owner: backend
  paths: ["bot/crewgate/records/**"]
  forbidden:
    - id: LAYERS
      text: Imports of a later layer
      check:
        imports:
          - crewgate.repository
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
    - Direct filesystem access
    - Network access
    - Running subprocesses
    - Environment variables
