code_contract:
  module: agents
  owner: backend
  paths: ["bot/crewgate/agents/**"]
  forbidden:
    - id: NO-JUDGE
      text: Imports of pmo or gate
      check: {imports: [crewgate.pmo, crewgate.gate]}
