code_contract:
  module: llm
  owner: backend
  paths: ["bot/crewgate/llm/**"]
  forbidden:
    - id: NO-JUDGE
      text: Imports of pmo or gate
      check: {imports: [crewgate.pmo, crewgate.gate]}
