code_contract:
  module: memory
  owner: backend
  paths: ["bot/crewgate/memory/**"]
  forbidden:
    - id: NO-JUDGE
      text: Imports of pmo or gate
      check: {imports: [crewgate.pmo, crewgate.gate]}
