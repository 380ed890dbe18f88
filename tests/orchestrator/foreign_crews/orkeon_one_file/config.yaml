name: incident-review
goal: Explain last night's outage
process: hierarchical
managerAgent: lead
planning: true
verbose: true
memory: true
memoryProvider: InMemory
llm:
  model: deepseek-chat
  temperature: 0.1
circuitBreaker:
  preset: permissive
  maxRetries: 1

agents:
  lead:
    role: Incident lead
    goal: Get to the cause
    allowDelegation: true
  analyst:
    role: Log analyst
    goal: Build the timeline
    tools: [file_read, directory_read]
    maxIter: 5
    maxRpm: 600
    guardrails:
      preset: analysis

tasks:
  timeline:
    description: Put the alerts in order.
    expectedOutput: A timeline
    agent: analyst
    priority: high
  cause:
    description: Name the cause.
    expectedOutput: One paragraph
    dependencies: [timeline]
    context:
      service: vault
