code_contract:
  module: storage-layer
  owner: backend
  paths: ["vault/storage/**"]
  interfaces:
    - KeyProvider
  invariants:
    - "No plaintext key outside HSM"   # prose that nothing checks: a change here leaves a reserve
  forbidden:
    - "Direct filesystem access"
