goal: Audit the licences
process: graph
graphConfig:
  maxRetryCycles: 1
