code_contract:
  module: tests
  owner: tests
  paths: ["tests/**", "benchmarks/**"]
