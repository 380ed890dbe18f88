# Written by `crewgate init`. This does nothing, and its end wakes crewgate.yml. Pull requests
# come this way where `pull_request_target` is blocked, as in public repositories on github.com.
# Reviews always do, as their event runs the pull request's own copy of a workflow.
name: crewgate-relay
run-name: "Relay: ${{ github.event.action }}" # crewgate.yml reads the action from here

on:
  pull_request:
    types: [opened, reopened, synchronize, edited, labeled, ready_for_review, closed]
  pull_request_review:
    types: [submitted]

permissions: {}

jobs:
  relay:
    name: Relay
    # A fork's run may see no variables, so it always relays, and crewgate.yml decides.
    if: >-
      (github.event_name == 'pull_request'
        && (github.event.pull_request.head.repo.full_name != github.repository
          || (vars.CREWGATE_RELAY == 'true' || (vars.CREWGATE_RELAY != 'false' && github.server_url == 'https://github.com' && !github.event.repository.private)))
        && (github.event.action != 'labeled' || startsWith(github.event.label.name, 'crew:'))
        && (github.event.action != 'edited' || github.event.changes.base || github.event.changes.body))
      || (github.event_name == 'pull_request_review'
        && (github.event.review.state != 'commented' || contains(github.event.review.body, '/pmo')))
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - run: "true"
