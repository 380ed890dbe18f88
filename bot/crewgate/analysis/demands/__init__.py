"""What tests demand, found by working through them without running the code under test.

One interpreter serves every language. Each of these adds to the one before: `expressions`,
`recording`, `variables`, `errors`, `statements`, `definitions`, `calls`, `declarations`,
`frameworks`, `running` and `suites`. It never runs or imports a project's code.
"""
