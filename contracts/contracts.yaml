code_contract:
  module: contracts
  owner: backend
  paths: ["bot/crewgate/contracts/**"]
  forbidden:
    - id: NO-GIT
      text: Imports of repository
      check: {imports: [crewgate.repository]}
    - Direct filesystem access
    - Network access
    - Running subprocesses
    - Environment variables
