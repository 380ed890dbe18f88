code_contract:
  module: pmo
  owner: backend
  paths: ["bot/crewgate/pmo/**"]
  forbidden:
    - id: LAYERS
      text: Imports of a later layer, or of repository
      check:
        imports:
          - crewgate.repository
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
