"""GitHub, and GitHub Enterprise Server."""

from typing import Any

from crewgate.forge.api.forge import Forge, ignoring, part
from crewgate.forge.api.models import ISSUE_LABEL, CiResult, Label, LineComment, Pull, ReviewThread

ACTIONS_LOGIN = "github-actions[bot]"


class GitHub(Forge):
    name = "GitHub"
    how_to_read_teams = "an App that may read members, or a CREWGATE_TOKEN with `read:org`"

    def file_path(self, kind: str, revision: str) -> str:
        return f"blob/{revision}"

    def writers(self) -> list[str]:
        rows = self._api.pages(f"{self._root}/collaborators", permission="push")
        return [row["login"] for row in rows]

    def team_members(self, organisation: str, team: str) -> list[str] | None:
        with ignoring(403, 404):
            rows = self._api.pages(f"/orgs/{part(organisation)}/teams/{part(team)}/members")
            return [row["login"] for row in rows]
        return None

    def copilot_requesters(self, number: int) -> set[str]:
        rows = self._api.pages(f"{self._root}/issues/{number}/timeline")
        starts = (row for row in rows if row.get("event") == "copilot_work_started")
        return {row["actor"]["login"] for row in starts if row.get("actor")}

    def review_threads(self, number: int) -> list[ReviewThread]:
        threads: dict[int, list[Any]] = {}
        for row in self._api.pages(f"{self._root}/pulls/{number}/comments"):
            threads.setdefault(row.get("in_reply_to_id") or row["id"], []).append(row)
        return [
            ReviewThread(
                path=rows[0]["path"],
                line=rows[0].get("line") or rows[0].get("original_line"),
                is_on_old_line=rows[0].get("side") == "LEFT",
                hunk=rows[0]["diff_hunk"],
                comments=list(map(LineComment.model_validate, rows)),
            )
            for rows in threads.values()
        ]

    def _reply_in(self, number: int, thread: ReviewThread, body: str) -> tuple[str, object]:
        first = thread.comments[0].id
        return f"{self._root}/pulls/{number}/comments/{first}/replies", {"body": body}

    def pulls_from(self, owner: str, branch: str) -> list[Pull]:
        rows = self._api.pages(f"{self._root}/pulls", state="all", head=f"{owner}:{branch}")
        return sorted(map(Pull.model_validate, rows), key=lambda pull: -pull.number)

    def add_label(self, number: int, label: Label) -> None:
        # GitHub makes a missing label itself, in grey and with no description.
        path = f"{self._root}/issues/{number}/labels"
        rows = self._api.send("POST", path, {"labels": [label.name]})
        if any(row["name"] == label.name and not row.get("description") for row in rows):
            self._api.send("PATCH", f"{self._root}/labels/{part(label.name)}", _look(label))

    def remove_label(self, number: int, label: str) -> None:
        with ignoring(404):
            self._api.send("DELETE", f"{self._root}/issues/{number}/labels/{part(label)}")

    def dispatch(self, event_type: str, payload: object) -> bool:
        fields = {"event_type": event_type, "client_payload": payload}
        self._api.send("POST", f"{self._root}/dispatches", fields)
        return True

    def is_idled(self, workflow: str) -> bool:
        with ignoring(403, 404):
            found = self._api.get(f"{self._root}/actions/workflows/{part(workflow)}")
            return bool(found["state"] == "disabled_inactivity")
        return False

    def ci_results(self, commit: str, name: str) -> list[CiResult]:
        if statuses := super().ci_results(commit, name):
            return statuses
        path = f"{self._root}/commits/{commit}/check-runs"  # where Actions' jobs report
        return [
            CiResult(
                state=row["conclusion"] or "pending", url=row["html_url"], started=row["started_at"]
            )
            for row in self._api.get(path, check_name=name, per_page=100)["check_runs"]
        ]

    def _ask_login(self) -> str:
        with ignoring(403):  # GITHUB_TOKEN belongs to no user
            return super()._ask_login()
        return ACTIONS_LOGIN

    def _issue_filter(self) -> dict[str, str]:
        return {"creator": self.login}

    def _issue_labels(self) -> list[str]:
        path, look = f"{self._root}/labels", _look(ISSUE_LABEL)
        with ignoring(403, 404, 422):  # the issue matters more than its label's look
            row = next((r for r in self._api.pages(path) if r["name"] == ISSUE_LABEL.name), None)
            if row is None:
                self._api.send("POST", path, {"name": ISSUE_LABEL.name, **look})
            elif not row.get("description"):
                self._api.send("PATCH", f"{path}/{part(ISSUE_LABEL.name)}", look)
        return [ISSUE_LABEL.name]


def _look(label: Label) -> dict[str, str]:
    return {"color": label.colour, "description": label.meaning}
