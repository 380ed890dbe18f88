code_contract:
  module: rotation
  owner: operations
  paths: ["vault/rotation/**"]
  forbidden:
    - "Network access"
