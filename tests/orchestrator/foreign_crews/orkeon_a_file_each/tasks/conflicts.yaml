description: Flag the conflicts.
expected_output: A list
agent: auditor
dependencies: [inventory]
