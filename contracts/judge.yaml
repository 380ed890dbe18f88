code_contract:
  module: pmo
  owner: backend
  paths: ["bot/crewgate/pmo/**"]
  forbidden:
    - id: NO-GIT
      text: Imports of repository
      check: {imports: [crewgate.repository]}
    - Direct filesystem access
    - Network access
    - Running subprocesses
    - Environment variables
