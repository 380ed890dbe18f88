code_contract:
  module: analysis
  owner: backend
  paths: ["bot/crewgate/analysis/**"]
  forbidden:
    - id: NO-GIT
      text: Imports of repository
      check: {imports: [crewgate.repository]}
