# Written by `crewgate init`. Where `pull_request_target` is not allowed, set the variable
# CREWGATE_RELAY to true: the end of this run, which does nothing, then wakes crewgate.yml.
name: crewgate-relay

on:
  pull_request:
    types: [opened, reopened, synchronize, edited, labeled, ready_for_review, closed]

permissions: {}

jobs:
  relay:
    name: Relay
    if: vars.CREWGATE_RELAY == 'true'
    runs-on: ubuntu-latest
    steps:
      - run: "true"
