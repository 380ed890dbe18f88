code_contract:
  module: mcp
  owner: backend
  paths: ["bot/crewgate/mcp/**"]
  forbidden:
    - id: NO-DECISIONS
      text: Recording a human's decision
      check: {regex: '\b(decide|append_decision)\('}
