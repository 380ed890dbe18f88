"""GitHub, and GitHub Enterprise Server."""

from crewgate.forge.api.forge import ESCALATION_LABEL, Forge, ignoring, part
from crewgate.forge.api.models import CiResult, Pull

ACTIONS_LOGIN = "github-actions[bot]"


class GitHub(Forge):
    name = "GitHub"

    def file_path(self, kind: str, revision: str) -> str:
        return f"blob/{revision}"

    def writers(self) -> list[str]:
        rows = self._api.pages(f"{self._root}/collaborators", permission="push")
        return [row["login"] for row in rows]

    def pulls_from(self, owner: str, branch: str) -> list[Pull]:
        rows = self._api.pages(f"{self._root}/pulls", state="all", head=f"{owner}:{branch}")
        return sorted(map(Pull.model_validate, rows), key=lambda pull: -pull.number)

    def add_label(self, number: int, label: str, colour: str) -> None:
        # GitHub makes a missing label itself, in grey; colouring it would cost a request.
        self._api.send("POST", f"{self._root}/issues/{number}/labels", {"labels": [label]})

    def remove_label(self, number: int, label: str) -> None:
        with ignoring(404):
            self._api.send("DELETE", f"{self._root}/issues/{number}/labels/{part(label)}")

    def dispatch(self, event_type: str, payload: object) -> bool:
        fields = {"event_type": event_type, "client_payload": payload}
        self._api.send("POST", f"{self._root}/dispatches", fields)
        return True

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

    def requires_status(self, branch: str, context: str) -> bool:
        classic = self._api.get(f"{self._root}/branches/{part(branch)}").get("protection", {})
        required = list(classic.get("required_status_checks", {}).get("contexts", ()))
        for rule in self._api.pages(f"{self._root}/rules/branches/{part(branch)}"):
            checks = rule.get("parameters", {}).get("required_status_checks", ())
            required += [check["context"] for check in checks]
        return context in required

    def _ask_login(self) -> str:
        with ignoring(403):  # GITHUB_TOKEN belongs to no user
            return super()._ask_login()
        return ACTIONS_LOGIN

    def _issue_filter(self) -> dict[str, str]:
        return {"creator": self.login}

    def _issue_labels(self) -> list[str]:
        return [ESCALATION_LABEL]
