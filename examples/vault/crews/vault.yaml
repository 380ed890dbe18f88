name: vault
goal: Deliver the story as small, correct functions
process: parallel
confrontation: false  # a model this small objects to everything

agents:
  backend:
    role: Python developer
    goal: Write the storage layer
    llm: {maxTokens: 400}
  operations:
    role: Python developer
    goal: Write the rotation rules
    llm: {maxTokens: 400}
  security:
    role: Security reviewer
    goal: Find real weaknesses in the change
    llm: {maxTokens: 400}

tasks:
  fingerprint:
    agent: backend
    description: Implement the function in vault/storage/fingerprint.py, as its docstring says.
    expectedOutput: The completed file
  expiry:
    agent: operations
    description: Implement the function in vault/rotation/expiry.py, as its docstring says.
    expectedOutput: The completed file
  review:
    agent: security
    dependencies: [fingerprint, expiry]
    description: Say what the change does, and whether it is safe.
    expectedOutput: Two or three sentences, with no code
