# Written by `crewgate init`. Installs crewgate for one job of the workflow.
set -eu
crewgate="$PWD"/.
pins="$PWD/.github/workflows/crewgate/pins.txt"
cd "$(mktemp -d "$RUNNER_TEMP/install-XXXXXX")" # away from the project's own settings for uv
export VIRTUAL_ENV="$PWD/venv"

uv venv --quiet --no-project --python '>=3.11' venv
uv pip install --quiet --no-deps --require-hashes --only-binary :all: --requirements "$pins"
uv pip install --quiet --no-deps "$crewgate"
mkdir bin && ln -s "$VIRTUAL_ENV/bin/crewgate" bin/ && echo "$PWD/bin" >> "$GITHUB_PATH"

if [ "${1-}" = worker ]; then # a job that cannot write
  uv pip install --quiet "$crewgate"
  if [ "${RUNNER_ENVIRONMENT-}" = github-hosted ]; then
    sudo apt-get update -q
    sudo apt-get install -qy bubblewrap
    sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0
  fi
fi
