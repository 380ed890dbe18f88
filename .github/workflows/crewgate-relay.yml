# Written by `crewgate init`. A pull request runs its own copy of this file, so it has no rights and
# does nothing. Its end wakes crewgate.yml, which takes the run's name as a hint of what happened.
name: crewgate-relay
run-name: >-
  Relay: ${{ (github.event.changes.title && !github.event.changes.base && !github.event.changes.body
  || github.event.action == 'labeled' && !startsWith(github.event.label.name, 'crew:')
  || github.event.review.state == 'commented' && !contains(github.event.review.body, 'pmo'))
  && 'nothing' || github.event.action }} #${{ github.event.pull_request.number }}

on:
  pull_request: { types: [opened, reopened, synchronize, edited, labeled, ready_for_review, closed] }
  pull_request_review: { types: [submitted] }

permissions: {}

jobs:
  relay:
    if: github.server_url != 'https://github.com' # There a skipped run ends too, and costs nothing.
    runs-on: ubuntu-latest
    steps: [run: "true"]
