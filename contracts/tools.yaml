code_contract:
  module: tools
  owner: backend
  paths: ["bot/crewgate/tools/**"]
  forbidden:
    - id: NO-JUDGE
      text: Imports of pmo or gate
      check: {imports: [crewgate.pmo, crewgate.gate]}
    - id: HOSTS
      text: Network access that goes around the policy's list of hosts
      check: {capability: network}
      except: ["bot/crewgate/tools/fetching.py"]
    - id: FILES
      text: Direct filesystem access
    - id: SANDBOX
      text: Running subprocesses
