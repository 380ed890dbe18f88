code_contract:
  module: base
  owner: backend
  paths: ["bot/crewgate/base/**"]
