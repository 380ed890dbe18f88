"""Gitea, where its API differs from GitHub's."""

from fnmatch import fnmatchcase
from typing import Any

from crewgate.forge.api.forge import ESCALATION_LABEL, Forge, part
from crewgate.forge.api.models import Pull

_ESCALATION_COLOUR = "8250df"


class Gitea(Forge):
    name = "Gitea"

    def file_path(self, kind: str, revision: str) -> str:
        return f"src/{kind}/{revision}"

    def writers(self) -> list[str]:
        return [row["login"] for row in self._api.get(f"{self._root}/assignees")]

    def pulls_from(self, owner: str, branch: str) -> list[Pull]:
        pulls = map(Pull.model_validate, self._api.pages(f"{self._root}/pulls", state="all"))
        found = (
            pull
            for pull in pulls
            if pull.head_ref == branch and (pull.head_home or "").startswith(f"{owner}/")
        )
        return sorted(found, key=lambda pull: -pull.number)

    def add_label(self, number: int, label: str, colour: str) -> None:
        labels = [self._label_id(label, colour)]
        self._api.send("POST", f"{self._root}/issues/{number}/labels", {"labels": labels})

    def remove_label(self, number: int, label: str) -> None:
        for row in self._api.get(f"{self._root}/issues/{number}/labels"):
            if row["name"] == label:
                self._api.send("DELETE", f"{self._root}/issues/{number}/labels/{row['id']}")

    def requires_status(self, branch: str, context: str) -> bool:
        details = self._api.get(f"{self._root}/branches/{part(branch)}")
        patterns = details["status_check_contexts"] if details["enable_status_check"] else None
        return any(fnmatchcase(context, pattern) for pattern in patterns or ())

    def _issue_filter(self) -> dict[str, str]:
        return {"type": "issues", "created_by": self.login}

    def _issue_labels(self) -> list[int]:
        return [self._label_id(ESCALATION_LABEL, _ESCALATION_COLOUR)]

    def _label_id(self, name: str, colour: str) -> int:
        path = f"{self._root}/labels"

        def find() -> Any:
            return next((row for row in self._api.pages(path) if row["name"] == name), None)

        label = find() or self._api.create(path, {"name": name, "color": f"#{colour}"}, find)
        return int(label["id"])
