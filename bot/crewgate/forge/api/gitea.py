"""Gitea, where its API differs from GitHub's."""

from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any

from crewgate.forge.api.forge import Forge, ignoring, part
from crewgate.forge.api.models import ISSUE_LABEL, Issue, Label, LineComment, Pull, ReviewThread

_SAME_MOMENT = timedelta(seconds=2)


class Gitea(Forge):
    name = "Gitea"
    how_to_read_teams = "a token with `read:organization`, of an account in that team"

    def file_path(self, kind: str, revision: str) -> str:
        return f"src/{kind}/{revision}"

    def writers(self) -> list[str]:
        return list(self.assignable())

    def team_members(self, organisation: str, team: str) -> list[str] | None:
        with ignoring(403, 404):
            for row in self._api.pages(f"/orgs/{part(organisation)}/teams"):
                if row["name"].casefold() == team.casefold():
                    members = self._api.pages(f"/teams/{row['id']}/members")
                    return [member["login"] for member in members]
        return None

    def labels_just_set(self, issue: Issue, login: str) -> list[str]:
        return [
            row["label"]["name"]
            for row in self._api.pages(f"{self._root}/issues/{issue.number}/timeline")
            if (row["type"], row["body"]) == ("label", "1") and row["label"]  # "1": it was added
            if row["user"]["login"] == login and issue.updated_at
            if abs(datetime.fromisoformat(row["created_at"]) - issue.updated_at) <= _SAME_MOMENT
        ]

    def review_threads(self, number: int) -> list[ReviewThread]:
        """Gitea has no threads: it shows the comments on one line together."""
        threads: dict[tuple[str, int, int], list[Any]] = {}
        for review in self.reviews(number):
            for row in self._api.get(f"{self._root}/pulls/{number}/reviews/{review.id}/comments"):
                place = row["path"], row["position"], row["original_position"]
                threads.setdefault(place, []).append(row)
        return [
            ReviewThread(
                path=path,
                line=new or old or None,
                is_on_old_line=not new,
                hunk=rows[0]["diff_hunk"],
                comments=sorted(map(LineComment.model_validate, rows), key=attrgetter("id")),
            )
            for (path, new, old), every in threads.items()
            if (rows := _since_resolved(every))
        ]

    def _reply_in(self, number: int, thread: ReviewThread, body: str) -> tuple[str, object]:
        side = "old_position" if thread.is_on_old_line else "new_position"
        comment = {"path": thread.path, side: thread.line, "body": body}
        return f"{self._root}/pulls/{number}/reviews", {"event": "COMMENT", "comments": [comment]}

    def pulls_from(self, owner: str, branch: str) -> list[Pull]:
        pulls = map(Pull.model_validate, self._api.pages(f"{self._root}/pulls", state="all"))
        found = (
            pull
            for pull in pulls
            if pull.head_ref == branch and (pull.head_home or "").startswith(f"{owner}/")
        )
        return sorted(found, key=lambda pull: -pull.number)

    def add_label(self, number: int, label: Label) -> None:
        labels = [self._label_id(label)]
        self._api.send("POST", f"{self._root}/issues/{number}/labels", {"labels": labels})

    def remove_label(self, number: int, label: str) -> None:
        for row in self._api.get(f"{self._root}/issues/{number}/labels"):
            if row["name"] == label:
                self._api.send("DELETE", f"{self._root}/issues/{number}/labels/{row['id']}")

    def _issue_filter(self) -> dict[str, str]:
        return {"type": "issues", "created_by": self.login}

    def _issue_labels(self) -> list[int]:
        return [self._label_id(ISSUE_LABEL)]

    def _label_id(self, label: Label) -> int:
        path, meaning = f"{self._root}/labels", {"description": label.meaning}

        def find() -> Any:
            return next((row for row in self._api.pages(path) if row["name"] == label.name), None)

        fields = {"name": label.name, "color": f"#{label.colour}", **meaning}
        row = find() or self._api.create(path, fields, find)
        if not row["description"]:
            self._api.send("PATCH", f"{path}/{row['id']}", meaning)
        return int(row["id"])


def _since_resolved(rows: list[Any]) -> list[Any]:
    """Only a conversation's first comment is marked. A later review starts another."""
    resolved = {row["pull_request_review_id"] for row in rows if row.get("resolver")}
    return [row for row in rows if row["pull_request_review_id"] > max(resolved, default=0)]
