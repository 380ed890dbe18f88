# Written by `crewgate init`. `intake` and `verdict` may write, and run no judged code.
# `checks`, `agent` and `crew` run it, and may only read. No job checks a pull request out.
name: crewgate

on: # zizmor: ignore[dangerous-triggers] All but `merge_group` run the default branch's copy of this file.
  workflow_run: { workflows: [crewgate-relay, crewgate-nightly], types: [completed] }
  issue_comment: { types: [created] }
  issues: { types: [labeled, closed] }
  repository_dispatch: { types: [crewgate-rerun] }
  merge_group:

concurrency: # A push cancels the run of the push before it. Nothing else is ever cancelled.
  group: >-
    crewgate ${{ github.event.workflow_run.head_repository.id }}
    ${{ startsWith(github.event.workflow_run.display_title, 'Relay: synchronize') && github.event.workflow_run.display_title || github.run_id }}
  cancel-in-progress: true

permissions: {}

jobs:
  intake: # Reads any event but a push. Gives the verdict if nothing must run.
    if: >- # This only saves jobs. What an event asks for is up to crewgate.
      !startsWith(github.event.workflow_run.display_title, 'Relay: synchronize')
      && !startsWith(github.event.workflow_run.display_title, 'Relay: nothing')
      && (!github.event.comment || contains(github.event.comment.body, 'pmo') || startsWith(github.event.comment.body, '/'))
      && (!github.event.issue || github.event.action != 'closed' || contains(github.event.issue.labels.*.name, 'pmo:escalation'))
      && (github.event.action != 'labeled' || startsWith(github.event.label.name, 'crew:'))
    runs-on: ${{ vars.CREWGATE_PMO_RUNNER || 'ubuntu-latest' }}
    environment: ${{ (vars.CREWGATE_APP_ID || !github.event.merge_group) && vars.CREWGATE_ENVIRONMENT || '' }}
    timeout-minutes: 75
    permissions: { checks: read, contents: write, issues: write, pull-requests: write, statuses: write }
    outputs:
      ticket: ${{ steps.intake.outputs.ticket }}
      work: ${{ steps.intake.outputs.work }}
      tasks: ${{ steps.intake.outputs.tasks }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { ref: "${{ github.event.repository.default_branch }}", persist-credentials: false }
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with: { version: 0.12.21, enable-cache: false }
      - run: sh .github/workflows/crewgate/install.sh
      - id: intake
        run: crewgate github intake
        env:
          GITHUB_TOKEN: ${{ secrets.CREWGATE_TOKEN || github.token }}
          CREWGATE_APP_ID: ${{ vars.CREWGATE_APP_ID }}
          CREWGATE_APP_KEY: ${{ secrets.CREWGATE_APP_KEY }}
          CREWGATE_SIGNING_KEY: ${{ secrets.CREWGATE_SIGNING_KEY }}

  checks: # Runs the policy's commands in a sandbox.
    needs: intake
    if: >-
      !cancelled() && (needs.intake.outputs.work == 'checks' || startsWith(github.event.workflow_run.display_title, 'Relay: synchronize'))
    runs-on: ${{ vars.CREWGATE_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: ${{ fromJSON(vars.CREWGATE_JOB_MINUTES || '120') }}
    permissions: { checks: read, contents: read, pull-requests: read, statuses: read }
    outputs:
      report: ${{ steps.checks.outputs.report }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { ref: "${{ github.event.repository.default_branch }}", persist-credentials: false }
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with: { version: 0.12.21, enable-cache: false }
      - run: sh .github/workflows/crewgate/install.sh worker
      - id: fetch
        run: crewgate github fetch
        env:
          CREWGATE_TICKET: ${{ needs.intake.result == 'success' && needs.intake.outputs.ticket || '' }}
          GITHUB_TOKEN: ${{ github.token }}
      - id: checks
        if: steps.fetch.outputs.ticket
        run: crewgate github checks
        env:
          CREWGATE_TICKET: ${{ steps.fetch.outputs.ticket }}

  agent: # Does one independent task of a parallel crew.
    needs: intake
    if: needs.intake.outputs.tasks
    strategy:
      fail-fast: false
      matrix:
        task: ${{ fromJSON(needs.intake.result == 'success' && needs.intake.outputs.tasks || '["none"]') }}
    runs-on: ${{ vars.CREWGATE_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: ${{ fromJSON(vars.CREWGATE_JOB_MINUTES || '300') }}
    permissions: { contents: read }
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { ref: "${{ github.event.repository.default_branch }}", persist-credentials: false }
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with: { version: 0.12.21, enable-cache: false }
      - run: sh .github/workflows/crewgate/install.sh worker
      - id: fetch
        run: crewgate github fetch
        env:
          CREWGATE_TICKET: ${{ needs.intake.result == 'success' && needs.intake.outputs.ticket || '' }}
          GITHUB_TOKEN: ${{ github.token }}
      - if: runner.environment == 'github-hosted' && !vars.OLLAMA_HOST && !startsWith(vars.CREWGATE_MODEL, 'openai:')
        shell: bash
        run: |
          curl -fsSL https://ollama.com/install.sh | OLLAMA_VERSION=0.24.0 sh
          sudo systemctl stop ollama # crewgate starts its own, whose models are in ~/.ollama
      - uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        if: runner.environment == 'github-hosted' && !vars.OLLAMA_HOST && !startsWith(vars.CREWGATE_MODEL, 'openai:') && vars.CREWGATE_MODEL && vars.CREWGATE_CACHED_MODEL != 'false'
        with: { path: ~/.ollama/models, key: "crewgate-model-${{ vars.CREWGATE_MODEL }}" }
      - run: crewgate github crew
        env:
          CREWGATE_TICKET: ${{ needs.intake.result == 'success' && needs.intake.outputs.ticket || '' }}
          CREWGATE_TASK: ${{ matrix.task }}
          CREWGATE_MODEL: ${{ vars.CREWGATE_MODEL }}
          CREWGATE_MODEL_TIMEOUT: ${{ vars.CREWGATE_MODEL_TIMEOUT }}
          CREWGATE_ALLOW_REMOTE: ${{ vars.CREWGATE_ALLOW_REMOTE }}
          OLLAMA_HOST: ${{ vars.OLLAMA_HOST }}
          OPENAI_BASE_URL: ${{ vars.OPENAI_BASE_URL }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() }}
        with: { name: "crewgate-task-${{ matrix.task }}", path: "${{ runner.temp }}/crewgate/outgoing", overwrite: true, retention-days: 1 }

  crew: # Does the other tasks, the checks and the rework.
    needs: [intake, agent]
    if: ${{ !cancelled() && needs.intake.outputs.work == 'crew' }}
    runs-on: ${{ vars.CREWGATE_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: ${{ fromJSON(vars.CREWGATE_JOB_MINUTES || '300') }}
    permissions: { contents: read }
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { ref: "${{ github.event.repository.default_branch }}", persist-credentials: false }
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with: { version: 0.12.21, enable-cache: false }
      - run: sh .github/workflows/crewgate/install.sh worker
      - id: fetch
        run: crewgate github fetch
        env:
          CREWGATE_TICKET: ${{ needs.intake.result == 'success' && needs.intake.outputs.ticket || '' }}
          GITHUB_TOKEN: ${{ github.token }}
      - if: runner.environment == 'github-hosted' && !vars.OLLAMA_HOST && !startsWith(vars.CREWGATE_MODEL, 'openai:')
        shell: bash
        run: |
          curl -fsSL https://ollama.com/install.sh | OLLAMA_VERSION=0.24.0 sh
          sudo systemctl stop ollama # crewgate starts its own, whose models are in ~/.ollama
      - uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        if: runner.environment == 'github-hosted' && !vars.OLLAMA_HOST && !startsWith(vars.CREWGATE_MODEL, 'openai:') && vars.CREWGATE_MODEL && vars.CREWGATE_CACHED_MODEL != 'false'
        with: { path: ~/.ollama/models, key: "crewgate-model-${{ vars.CREWGATE_MODEL }}" }
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        if: needs.intake.outputs.tasks
        continue-on-error: true # the next step deals with what is missing
        with: { pattern: "crewgate-task-*", path: "${{ runner.temp }}/crewgate/incoming", merge-multiple: true }
      - run: crewgate github crew
        env:
          CREWGATE_TICKET: ${{ needs.intake.result == 'success' && needs.intake.outputs.ticket || '' }}
          CREWGATE_MODEL: ${{ vars.CREWGATE_MODEL }}
          CREWGATE_MODEL_TIMEOUT: ${{ vars.CREWGATE_MODEL_TIMEOUT }}
          CREWGATE_ALLOW_REMOTE: ${{ vars.CREWGATE_ALLOW_REMOTE }}
          OLLAMA_HOST: ${{ vars.OLLAMA_HOST }}
          OPENAI_BASE_URL: ${{ vars.OPENAI_BASE_URL }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() }}
        with: { name: "crewgate-crew", path: "${{ runner.temp }}/crewgate/outgoing", overwrite: true, retention-days: 1 }

  verdict: # Checks what it is handed, judges, records and shows.
    needs: [intake, checks, crew]
    if: always() && (needs.intake.result == 'success' && needs.intake.outputs.ticket || needs.checks.result != 'skipped' && !cancelled())
    runs-on: ${{ vars.CREWGATE_PMO_RUNNER || 'ubuntu-latest' }}
    environment: ${{ (vars.CREWGATE_APP_ID || !github.event.merge_group) && vars.CREWGATE_ENVIRONMENT || '' }}
    timeout-minutes: 75
    permissions: { checks: read, contents: write, issues: write, pull-requests: write, statuses: write }
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { ref: "${{ github.event.repository.default_branch }}", persist-credentials: false }
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with: { version: 0.12.21, enable-cache: false }
      - run: sh .github/workflows/crewgate/install.sh
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        if: needs.intake.outputs.work == 'crew'
        continue-on-error: true # the next step deals with what is missing
        with: { pattern: "crewgate-crew", path: "${{ runner.temp }}/crewgate/incoming", merge-multiple: true }
      - run: crewgate github verdict
        env:
          CREWGATE_TICKET: ${{ needs.intake.result == 'success' && needs.intake.outputs.ticket || '' }}
          CREWGATE_REPORT: ${{ needs.checks.outputs.report }}
          GITHUB_TOKEN: ${{ secrets.CREWGATE_TOKEN || github.token }}
          CREWGATE_APP_ID: ${{ vars.CREWGATE_APP_ID }}
          CREWGATE_APP_KEY: ${{ secrets.CREWGATE_APP_KEY }}
          CREWGATE_SIGNING_KEY: ${{ secrets.CREWGATE_SIGNING_KEY }}
