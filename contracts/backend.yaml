code_contract:
  module: crewgate
  owner: backend
  paths: ["bot/crewgate/**"]
