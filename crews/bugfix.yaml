# Fixes the bug that a story reports. First comes a test, which crewgate runs and sees fail; then
# the fix, by an agent who cannot touch that test. It needs contracts with the owners `tests` and
# `backend`, and a check or an acceptance command that runs the tests.
name: bugfix
goal: Fix the bug that the story reports, with a test that keeps it from coming back
process: sequential

agents:
  tests:
    role: Test engineer
    goal: Reproduce the bug in the smallest test
  backend:
    role: Backend developer
    goal: Remove the cause of the bug with the smallest clear change
  reviewer:  # has no task, and may object to the fix
    role: Senior developer
    goal: Find cases that the fix still gets wrong

tasks:
  reproduce:
    agent: tests
    mustFail: true
    description: >-
      Write a test that asserts the right behaviour, and so fails today because of the bug.
      Do not fix the bug. Keep every existing test.
    expectedOutput: A new or extended test file
  fix:
    agent: backend
    dependencies: [reproduce]
    description: Fix the cause of the bug, so that the new test passes.
    expectedOutput: The changed source files
