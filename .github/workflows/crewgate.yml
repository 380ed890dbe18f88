# Written by `crewgate init`. `intake` and `verdict` may write, and run no model and no judged code.
# `checks`, `agent` and `crew` run those, and may only read.
name: crewgate

# These triggers run the default branch's copy of this file, which a pull request cannot edit.
# Only `merge_group` runs the queue's copy, and a change to this file needs an approval to get there.
# No job checks a pull request out, so the danger that zizmor warns of does not arise.
on: # zizmor: ignore[dangerous-triggers]
  pull_request_target:
    types: [opened, reopened, synchronize, edited, labeled, ready_for_review, closed]
  issue_comment:
    types: [created]
  issues:
    types: [labeled, closed] # a label calls a crew; a closed escalation gets a reply
  schedule:
    - cron: "7 0 * * *" # a decision's last day ends at midnight, UTC
  merge_group:
  repository_dispatch:
    types: [crewgate-rerun] # sent when the base moved while the checks ran
  workflow_run:
    workflows: [crewgate-relay]
    types: [completed]

# There is no `concurrency`: it drops waiting runs, and a human's command must never be dropped.
permissions: {}

defaults:
  run:
    shell: bash

env:
  CREWGATE_SOURCE: "."
  # Judged code must not be able to write a cache that is restored. So with this on, it never runs
  # after `schedule` or `repository_dispatch`, the triggers that github.com lets write one.
  CREWGATE_CACHED_INSTALL: >-
    ${{ vars.CREWGATE_CACHED_INSTALL == 'true' && github.server_url == 'https://github.com'
    && github.event_name != 'merge_group' }}

jobs:
  intake:
    name: Intake
    # A pull request's event comes either directly or through the relay, and never both ways.
    if: >-
      (github.event_name != 'issue_comment' || contains(github.event.comment.body, '/pmo')
        || startsWith(github.event.comment.body, 'pmo ') || startsWith(github.event.comment.body, '/pom ')
        || (startsWith(github.event.comment.body, '/') && contains(github.event.issue.labels.*.name, 'pmo:escalation')))
      && (github.event_name != 'issues' || github.event.action != 'closed'
        || contains(github.event.issue.labels.*.name, 'pmo:escalation'))
      && (github.event_name != 'workflow_run' || github.event.workflow_run.conclusion == 'success')
      && (github.event_name != 'pull_request_target'
        || !(vars.CREWGATE_RELAY == 'true' || (vars.CREWGATE_RELAY != 'false' && github.server_url == 'https://github.com' && !github.event.repository.private)))
      && (github.event.workflow_run.event != 'pull_request'
        || (vars.CREWGATE_RELAY == 'true' || (vars.CREWGATE_RELAY != 'false' && github.server_url == 'https://github.com' && !github.event.repository.private)))
      && (github.event.action != 'labeled' || startsWith(github.event.label.name, 'crew:'))
    runs-on: ${{ vars.CREWGATE_PMO_RUNNER || 'ubuntu-latest' }}
    environment: ${{ vars.CREWGATE_ENVIRONMENT }}
    timeout-minutes: 75
    permissions:
      checks: read # the results of the project's own CI
      contents: write # the ledger, and a crew's branches
      issues: write # the escalation
      pull-requests: write # the comment and the label
      statuses: write # the verdict that branch protection requires
    outputs:
      ticket: ${{ steps.intake.outputs.ticket }}
      work: ${{ steps.intake.outputs.work }}
      tasks: ${{ steps.intake.outputs.tasks }}
    steps:
      # The default branch's crewgate judges, and never the pull request's.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          enable-cache: ${{ env.CREWGATE_CACHED_INSTALL }}
          save-cache: ${{ github.event_name == 'schedule' }}
          cache-suffix: crewgate-19a3f6872c35
          cache-dependency-glob: pyproject.toml
          prune-cache: false
          ignore-empty-workdir: true
          tool-dir: ${{ runner.temp }}/tools
          tool-bin-dir: ${{ runner.temp }}/bin
      - name: Install crewgate
        run: uv tool install --python '>=3.11' "${CREWGATE_SOURCE:?say where crewgate comes from}"
      - name: Hear the event
        id: intake
        run: crewgate github intake
        env:
          GITHUB_TOKEN: ${{ secrets.CREWGATE_TOKEN || github.token }}
          CREWGATE_APP_ID: ${{ vars.CREWGATE_APP_ID }}
          CREWGATE_APP_KEY: ${{ secrets.CREWGATE_APP_KEY }}
          CREWGATE_SIGNING_KEY: ${{ secrets.CREWGATE_SIGNING_KEY }}

  checks:
    name: Checks
    needs: intake
    if: >-
      needs.intake.outputs.work == 'checks'
      && github.event_name != 'schedule'
      && (github.event_name != 'repository_dispatch' || vars.CREWGATE_CACHED_INSTALL != 'true')
    runs-on: ${{ vars.CREWGATE_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: ${{ fromJSON(vars.CREWGATE_JOB_MINUTES || '120') }}
    permissions:
      contents: read
    env:
      CREWGATE_TICKET: ${{ needs.intake.outputs.ticket }}
    outputs:
      report: ${{ steps.checks.outputs.report }}
    steps:
      # The default branch's crewgate judges, and never the pull request's.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          enable-cache: ${{ env.CREWGATE_CACHED_INSTALL }}
          save-cache: ${{ github.event_name == 'schedule' }}
          cache-suffix: crewgate-19a3f6872c35
          cache-dependency-glob: pyproject.toml
          prune-cache: false
          ignore-empty-workdir: true
          tool-dir: ${{ runner.temp }}/tools
          tool-bin-dir: ${{ runner.temp }}/bin
      - name: Install crewgate
        run: uv tool install --python '>=3.11' "${CREWGATE_SOURCE:?say where crewgate comes from}"
      - name: Install the sandbox
        if: runner.environment == 'github-hosted'
        run: |
          sudo apt-get update -q && sudo apt-get install -qy bubblewrap
          sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0
      - name: Fetch the commits
        run: crewgate github fetch
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - name: Run the checks
        id: checks
        run: crewgate github checks

  agent:
    name: Agent
    needs: intake
    if: >-
      needs.intake.outputs.tasks
      && github.event_name != 'schedule'
      && (github.event_name != 'repository_dispatch' || vars.CREWGATE_CACHED_INSTALL != 'true')
    strategy:
      fail-fast: false
      matrix:
        task: ${{ fromJSON(needs.intake.outputs.tasks || '["none"]') }}
    runs-on: ${{ vars.CREWGATE_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: ${{ fromJSON(vars.CREWGATE_JOB_MINUTES || '300') }}
    permissions:
      contents: read
    env:
      CREWGATE_TICKET: ${{ needs.intake.outputs.ticket }}
      CREWGATE_TASK: ${{ matrix.task }}
      CREWGATE_MODEL: ${{ vars.CREWGATE_MODEL }}
      CREWGATE_MODEL_TIMEOUT: ${{ vars.CREWGATE_MODEL_TIMEOUT }}
      CREWGATE_ALLOW_REMOTE: ${{ vars.CREWGATE_ALLOW_REMOTE }}
      OLLAMA_HOST: ${{ vars.OLLAMA_HOST }}
      OPENAI_BASE_URL: ${{ vars.OPENAI_BASE_URL }}
    steps:
      # The default branch's crewgate judges, and never the pull request's.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          enable-cache: ${{ env.CREWGATE_CACHED_INSTALL }}
          save-cache: ${{ github.event_name == 'schedule' }}
          cache-suffix: crewgate-19a3f6872c35
          cache-dependency-glob: pyproject.toml
          prune-cache: false
          ignore-empty-workdir: true
          tool-dir: ${{ runner.temp }}/tools
          tool-bin-dir: ${{ runner.temp }}/bin
      - name: Install crewgate
        run: uv tool install --python '>=3.11' "${CREWGATE_SOURCE:?say where crewgate comes from}"
      - name: Install the sandbox
        if: runner.environment == 'github-hosted'
        run: |
          sudo apt-get update -q && sudo apt-get install -qy bubblewrap
          sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install Ollama
        if: runner.environment == 'github-hosted' && !vars.OLLAMA_HOST && !startsWith(vars.CREWGATE_MODEL, 'openai:')
        run: |
          curl -fsSL https://ollama.com/install.sh | OLLAMA_VERSION=0.24.0 sh
          sudo systemctl stop ollama # crewgate starts its own, whose models are in ~/.ollama
      - uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        if: runner.environment == 'github-hosted' && !vars.OLLAMA_HOST && !startsWith(vars.CREWGATE_MODEL, 'openai:') && vars.CREWGATE_MODEL && vars.CREWGATE_CACHED_MODEL != 'false'
        with:
          path: ~/.ollama/models
          key: crewgate-model-${{ vars.CREWGATE_MODEL }}
      - name: Fetch the commits
        run: crewgate github fetch
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - name: Do one task
        run: crewgate github crew
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() }}
        with:
          name: crewgate-task-${{ matrix.task }}
          path: ${{ runner.temp }}/crewgate/outgoing
          overwrite: true
          retention-days: 1

  crew:
    name: Crew
    needs: [intake, agent]
    if: >-
      !cancelled() && needs.intake.outputs.work == 'crew'
      && github.event_name != 'schedule'
      && (github.event_name != 'repository_dispatch' || vars.CREWGATE_CACHED_INSTALL != 'true')
    runs-on: ${{ vars.CREWGATE_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: ${{ fromJSON(vars.CREWGATE_JOB_MINUTES || '300') }}
    permissions:
      contents: read
    env:
      CREWGATE_TICKET: ${{ needs.intake.outputs.ticket }}
      CREWGATE_MODEL: ${{ vars.CREWGATE_MODEL }}
      CREWGATE_MODEL_TIMEOUT: ${{ vars.CREWGATE_MODEL_TIMEOUT }}
      CREWGATE_ALLOW_REMOTE: ${{ vars.CREWGATE_ALLOW_REMOTE }}
      OLLAMA_HOST: ${{ vars.OLLAMA_HOST }}
      OPENAI_BASE_URL: ${{ vars.OPENAI_BASE_URL }}
    steps:
      # The default branch's crewgate judges, and never the pull request's.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          enable-cache: ${{ env.CREWGATE_CACHED_INSTALL }}
          save-cache: ${{ github.event_name == 'schedule' }}
          cache-suffix: crewgate-19a3f6872c35
          cache-dependency-glob: pyproject.toml
          prune-cache: false
          ignore-empty-workdir: true
          tool-dir: ${{ runner.temp }}/tools
          tool-bin-dir: ${{ runner.temp }}/bin
      - name: Install crewgate
        run: uv tool install --python '>=3.11' "${CREWGATE_SOURCE:?say where crewgate comes from}"
      - name: Install the sandbox
        if: runner.environment == 'github-hosted'
        run: |
          sudo apt-get update -q && sudo apt-get install -qy bubblewrap
          sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install Ollama
        if: runner.environment == 'github-hosted' && !vars.OLLAMA_HOST && !startsWith(vars.CREWGATE_MODEL, 'openai:')
        run: |
          curl -fsSL https://ollama.com/install.sh | OLLAMA_VERSION=0.24.0 sh
          sudo systemctl stop ollama # crewgate starts its own, whose models are in ~/.ollama
      - uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        if: runner.environment == 'github-hosted' && !vars.OLLAMA_HOST && !startsWith(vars.CREWGATE_MODEL, 'openai:') && vars.CREWGATE_MODEL && vars.CREWGATE_CACHED_MODEL != 'false'
        with:
          path: ~/.ollama/models
          key: crewgate-model-${{ vars.CREWGATE_MODEL }}
      - name: Fetch the commits
        run: crewgate github fetch
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        if: needs.intake.outputs.tasks
        continue-on-error: true # the next step deals with what is missing
        with:
          pattern: crewgate-task-*
          merge-multiple: true
          path: ${{ runner.temp }}/crewgate/incoming
      - name: Run the crew
        run: crewgate github crew
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() }}
        with:
          name: crewgate-crew
          path: ${{ runner.temp }}/crewgate/outgoing
          overwrite: true
          retention-days: 1

  verdict:
    name: Verdict
    needs: [intake, checks, crew]
    if: always() && needs.intake.outputs.ticket
    runs-on: ${{ vars.CREWGATE_PMO_RUNNER || 'ubuntu-latest' }}
    environment: ${{ vars.CREWGATE_ENVIRONMENT }}
    timeout-minutes: 75
    permissions:
      checks: read # the results of the project's own CI
      contents: write # the ledger, and a crew's branches
      issues: write # the escalation
      pull-requests: write # the comment and the label
      statuses: write # the verdict that branch protection requires
    steps:
      # The default branch's crewgate judges, and never the pull request's.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          enable-cache: ${{ env.CREWGATE_CACHED_INSTALL }}
          save-cache: ${{ github.event_name == 'schedule' }}
          cache-suffix: crewgate-19a3f6872c35
          cache-dependency-glob: pyproject.toml
          prune-cache: false
          ignore-empty-workdir: true
          tool-dir: ${{ runner.temp }}/tools
          tool-bin-dir: ${{ runner.temp }}/bin
      - name: Install crewgate
        run: uv tool install --python '>=3.11' "${CREWGATE_SOURCE:?say where crewgate comes from}"
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        if: needs.intake.outputs.work == 'crew'
        continue-on-error: true # the next step deals with what is missing
        with:
          pattern: crewgate-crew
          merge-multiple: true
          path: ${{ runner.temp }}/crewgate/incoming
      - name: Judge, record and show
        run: crewgate github verdict
        env:
          CREWGATE_TICKET: ${{ needs.intake.outputs.ticket }}
          CREWGATE_REPORT: ${{ needs.checks.outputs.report }}
          GITHUB_TOKEN: ${{ secrets.CREWGATE_TOKEN || github.token }}
          CREWGATE_APP_ID: ${{ vars.CREWGATE_APP_ID }}
          CREWGATE_APP_KEY: ${{ secrets.CREWGATE_APP_KEY }}
          CREWGATE_SIGNING_KEY: ${{ secrets.CREWGATE_SIGNING_KEY }}

  model:
    name: Model
    # Saves CREWGATE_MODEL in the cache, so that crews on hosted runners do not download it.
    if: >-
      github.event_name == 'schedule' && github.server_url == 'https://github.com'
      && vars.CREWGATE_MODEL && !startsWith(vars.CREWGATE_MODEL, 'openai:')
      && !vars.OLLAMA_HOST && !vars.CREWGATE_RUNNER && vars.CREWGATE_CACHED_MODEL != 'false'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: ~/.ollama/models
          key: crewgate-model-${{ vars.CREWGATE_MODEL }}
        id: cached
      # The default branch's crewgate judges, and never the pull request's.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          enable-cache: ${{ env.CREWGATE_CACHED_INSTALL }}
          save-cache: ${{ github.event_name == 'schedule' }}
          cache-suffix: crewgate-19a3f6872c35
          cache-dependency-glob: pyproject.toml
          prune-cache: false
          ignore-empty-workdir: true
          tool-dir: ${{ runner.temp }}/tools
          tool-bin-dir: ${{ runner.temp }}/bin
      - name: Install crewgate
        run: uv tool install --python '>=3.11' "${CREWGATE_SOURCE:?say where crewgate comes from}"
      - name: Install Ollama
        if: steps.cached.outputs.cache-hit != 'true'
        run: |
          curl -fsSL https://ollama.com/install.sh | OLLAMA_VERSION=0.24.0 sh
          sudo systemctl stop ollama # crewgate starts its own, whose models are in ~/.ollama
      - name: Fetch the model
        if: steps.cached.outputs.cache-hit != 'true'
        run: crewgate github model
        env:
          CREWGATE_MODEL: ${{ vars.CREWGATE_MODEL }}
      - uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        if: steps.cached.outputs.cache-hit != 'true'
        with:
          path: ~/.ollama/models
          key: crewgate-model-${{ vars.CREWGATE_MODEL }}
