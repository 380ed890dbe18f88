code_contract:
  module: docs
  owner: docs
  paths: ["README.md", "CONTRIBUTING.md", "docs/**"]
