code_contract:
  module: records
  owner: backend
  paths: ["bot/crewgate/records/**"]
  forbidden:
    - Direct filesystem access
    - Network access
    - Running subprocesses
    - Environment variables
