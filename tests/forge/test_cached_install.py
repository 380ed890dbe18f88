"""The workflow's cache, which judged code must never be able to write."""

import pytest
import yaml

from crewgate.forge.workflows import WORKFLOWS, draft_workflows
from support.forges.jobs import Run

SOURCE = "git+https://example.com/crewgate@0123456789abcdef0123456789abcdef01234567"
# GitHub gives these read-only access to the default branch's cache.
READ_ONLY = {"pull_request_target", "issue_comment", "issues", "workflow_run"}
CANNOT_WRITE = (
    "&& github.event_name != 'schedule' "
    "&& (github.event_name != 'repository_dispatch' || vars.CREWGATE_CACHED_INSTALL != 'true')"
)
FINE = {"src/storage/cache.py": "SIZE = 8\n"}


def workflow(source):
    return yaml.safe_load(draft_workflows(source)[WORKFLOWS[0]])


def uv_settings(job):
    [step] = [step for step in job["steps"] if "setup-uv" in step.get("uses", "")]
    return step["with"]


@pytest.mark.parametrize("source", [SOURCE, "."])
def test_no_run_that_can_write_a_restored_cache_runs_judged_code(source):
    document = workflow(source)
    triggers = document[True]  # YAML reads the key `on` as true
    is_on = document["env"]["CREWGATE_CACHED_INSTALL"]

    assert triggers.keys() - READ_ONLY == {"schedule", "repository_dispatch", "merge_group"}
    assert "&& github.event_name != 'merge_group'" in is_on
    assert "&& github.server_url == 'https://github.com'" in is_on
    for name, job in document["jobs"].items():
        assert uv_settings(job)["enable-cache"] == "${{ env.CREWGATE_CACHED_INSTALL }}"
        assert name in ("intake", "verdict", "model") or job["if"].endswith(CANNOT_WRITE)


def test_with_the_cache_no_rerun_is_dispatched(github):
    pull = github.govern(draft_workflows("."), checks={"passes": "true"}).propose(FINE, run=False)
    run = Run(github, pull.event, CREWGATE_CACHED_INSTALL="true").intake().work()
    github.govern({"notes.md": "More\n"}, checks={"passes": "true"})

    run.verdict()

    assert (github.state.dispatches, pull.status) == ([], "error")
    assert pull.say("author", "/pmo judge").status == "success"


def test_another_version_of_crewgate_gets_another_cache():
    old, new = (uv_settings(workflow(each)["jobs"]["intake"]) for each in (SOURCE, f"{SOURCE}8"))

    assert old["cache-suffix"] != new["cache-suffix"]
