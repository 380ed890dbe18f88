description: List the licences.
expected_output: A table
agent: auditor
