code_contract:
  module: refactoring
  owner: backend
  paths: ["bot/crewgate/refactoring/**"]
  forbidden:
    - id: NO-GIT
      text: Imports of repository
      check: {imports: [crewgate.repository]}
    - id: FILES
      text: Direct filesystem access
    - id: SANDBOX
      text: Running subprocesses
