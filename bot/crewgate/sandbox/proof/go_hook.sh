#!/bin/sh
# Chooses which Go tests run, and keeps their output. It is first on PATH under the name `go`,
# and `go test` calls it again to start each package's tests.
own=${0%/*}
reports=${own%/*}/reports
asked=$reports/go-asked # a line for each package: its folder, a tab, and a pattern of its tests
tab=$(printf '\t')

if [ "${1-}" = --start-tests ]; then
  shift
  folder=$(pwd -P)
  if [ -f "$asked" ]; then
    line=$(grep -F "$folder$tab" "$asked") || exit 0
    [ -z "${line#*"$tab"}" ] || set -- "$@" "-test.run=${line#*"$tab"}"
  fi
  [ ! -f "$reports/go-stops" ] || set -- "$@" -test.failfast
  log=$(mktemp "$reports/go-log.XXXXXX")
  printf '%s\n' "$folder" >"$log"
  CREWGATE_PROBES=$reports/go-probes.${log##*.} "$@" -test.v >>"$log" 2>&1
  status=$?
  tail -n +2 "$log"
  exit $status
fi

PATH=$(printf %s "$PATH" | tr : '\n' | grep -vxF "$own" | paste -s -d : -)
[ "${1-}" = test ] || exec go "$@"
shift
: >"$reports/go-started"
# Linking the tests of every package would take most of each run.
for word; do
  shift
  count=$#
  if [ "$word" = ./... ] && [ -f "$asked" ]; then
    module=$(go env GOMOD)
    while IFS=$tab read -r folder _; do
      case $folder/ in "$(pwd -P)"/*)
        [ "$(cd "$folder" && go env GOMOD)" != "$module" ] || set -- "$@" "$folder"
      esac
    done <"$asked"
  fi
  [ $# -gt $count ] || set -- "$@" "$word"
done
# A failure is reported, and kept from the shell, so that the rest of the command runs too.
go test -exec "'$0' --start-tests" -count=1 -vet=off "$@" || : >"$reports/go-failed"
