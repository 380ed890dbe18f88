code_contract:
  module: cli
  owner: backend
  paths: ["bot/crewgate/cli/**"]
