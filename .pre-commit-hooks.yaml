- id: crewgate
  name: crewgate
  description: Holds the branch, with what is staged, to the contracts. Runs no check.
  entry: crewgate hook pre-commit
  language: python
  stages: [pre-commit, pre-merge-commit, manual]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
- id: crewgate-push
  name: crewgate, with the policy's checks
  description: Judges the commits that are about to be pushed.
  entry: crewgate hook pre-push
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
