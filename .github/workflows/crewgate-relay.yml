# Written by `crewgate init`. Where `pull_request_target` is not allowed, set the variable
# CREWGATE_RELAY to true: the end of this run, which does nothing, then wakes crewgate.yml.
# Reviews always come this way, as their event runs the pull request's own copy of a workflow.
name: crewgate-relay

on:
  pull_request:
    types: [opened, reopened, synchronize, edited, labeled, ready_for_review, closed]
  pull_request_review:
    types: [submitted]

permissions: {}

jobs:
  relay:
    name: Relay
    if: >-
      (github.event_name == 'pull_request' && vars.CREWGATE_RELAY == 'true')
      || (github.event_name == 'pull_request_review'
        && (github.event.review.state != 'commented' || contains(github.event.review.body, '/pmo')))
    runs-on: ubuntu-latest
    steps:
      - run: "true"
