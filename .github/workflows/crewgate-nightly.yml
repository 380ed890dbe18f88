# Written by `crewgate init`. Its end wakes crewgate.yml, to judge what has expired or was missed.
# It is a file of its own because GitHub turns off a scheduled workflow after 60 quiet days.
name: crewgate-nightly

on:
  schedule: [cron: "7 0 * * *"] # a decision's last day ends at midnight, UTC
  workflow_dispatch:

permissions: {}

jobs:
  wake:
    if: github.server_url != 'https://github.com' # There a skipped run ends too, and costs nothing.
    runs-on: ubuntu-latest
    steps: [run: "true"]

  model: # Saves CREWGATE_MODEL in the cache, so that crews on hosted runners do not download it.
    if: >-
      github.server_url == 'https://github.com'
      && vars.CREWGATE_MODEL && !startsWith(vars.CREWGATE_MODEL, 'openai:')
      && !vars.OLLAMA_HOST && !vars.CREWGATE_RUNNER && vars.CREWGATE_CACHED_MODEL != 'false'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions: { contents: read }
    steps:
      - uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with: { path: ~/.ollama/models, key: "crewgate-model-${{ vars.CREWGATE_MODEL }}" }
        id: cached
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { ref: "${{ github.sha }}", persist-credentials: false }
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with: { version: 0.12.21, enable-cache: false }
      - run: sh .github/workflows/crewgate/install.sh worker
      - if: steps.cached.outputs.cache-hit != 'true'
        shell: bash
        run: |
          curl -fsSL https://ollama.com/install.sh | OLLAMA_VERSION=0.24.0 sh
          sudo systemctl stop ollama # crewgate starts its own, whose models are in ~/.ollama
      - if: steps.cached.outputs.cache-hit != 'true'
        run: crewgate github model
        env:
          CREWGATE_MODEL: ${{ vars.CREWGATE_MODEL }}
      - uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        if: steps.cached.outputs.cache-hit != 'true'
        with: { path: ~/.ollama/models, key: "crewgate-model-${{ vars.CREWGATE_MODEL }}" }
