"""The GitHub double's one repository. Each reply is GitHub's own example, with our facts in it."""

import base64
import datetime
import itertools
import os
import subprocess
from functools import cache

import jwt
from nacl.public import PrivateKey, SealedBox

from support.forges.openapi import Operation

HOME = "maintainer/vault"
ACTIONS, APP = "github-actions[bot]", "crewgate-pmo[bot]"
PERMISSIONS = {"maintainer": "admin", "author": "write", "reader": "read", "other[bot]": "write"}
MAX_BODY = 65_536
_ENVIRONMENT = "/environments/{environment_name}"
_HANDLERS = []


class Refusal(Exception):
    def __init__(self, status, message):
        self.status = status
        self.reply = {"message": message, "documentation_url": "https://docs.example.com"}


@cache
def routes():
    return [(Operation(verb, template), handle) for verb, template, handle in _HANDLERS]


def route(verb, path, root="/repos/{owner}/{repo}"):
    return lambda handle: _HANDLERS.append((verb, root + path, handle)) or handle


def token_of(login):
    return f"ghs_{login.encode().hex()}"


def _found(things, name):
    if name not in things:
        raise Refusal(404, "Not Found")
    return things[name]


def _now():
    return datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@cache
def _example(verb, path, status=200):
    return Operation(verb, "/repos/{owner}/{repo}" + path).example(status)


class GitHubState:
    def __init__(self, folder, url, api):
        self.folder, self._web, self._api = folder, f"{url}/{HOME}", api
        folder.mkdir()
        self.git("init", "-q", "--bare", "-b", "main")
        self.git("config", "uploadpack.allowAnySHA1InWant", "true")
        self.permissions = dict(PERMISSIONS)
        self.threads, self.comments, self.statuses = {}, {}, []
        self.check_runs, self.dispatches = [], []
        self.required, self.has_issues, self.locked, self.app_key = None, True, set(), None
        self.labels, self.teams, self.timelines = {}, {}, {}
        self.reviews, self.line_comments = [], []  # each with its pull request's number
        self.lists_collaborators = self.actions_open_pulls = True
        self.rulesets, self.has_rulesets, self.private = [], True, True
        self.variables, self.environments, self._lock = {}, {}, PrivateKey.generate()
        self.idled = set()  # workflow files
        self._ids = itertools.count(1000)

    def git(self, *arguments):
        names = {
            f"GIT_{a}_{b}": "forge" for a in ("AUTHOR", "COMMITTER") for b in ("NAME", "EMAIL")
        }
        done = subprocess.run(
            ["git", *arguments],
            cwd=self.folder,
            env=os.environ | names,
            capture_output=True,
            text=True,
        )
        return done.stdout.strip()

    def holder(self, token):
        """The login behind a token, and whether that token may write."""
        if self.app_key and token.count(".") == 2:
            jwt.decode(token, self.app_key.public_key(), ["RS256"])
            return "the app", True
        logins = {token_of(login): login for login in (*self.permissions, ACTIONS, APP)}
        return logins.get(token.removesuffix("_read"), ""), not token.endswith("_read")

    def user(self, login):
        kind = "Bot" if login.endswith("[bot]") or login == "Copilot" else "User"
        return _example("GET", "/issues")["user"] | {"login": login, "type": kind}

    def _labels(self, thread):
        label = _example("POST", "/issues/{issue_number}/labels")
        return [
            label | {"description": None, "name": name} | self.labels.get(name, {})
            for name in thread["labels"]
        ]

    def _common(self, thread):
        kind = "pull" if "head" in thread else "issues"
        return {key: thread[key] for key in ("number", "title", "body", "state")} | {
            "user": self.user(thread["user"]),
            "updated_at": thread.get("updated_at", "2020-01-01T00:00:00Z"),
            "labels": self._labels(thread),
            "assignees": list(map(self.user, thread.get("assignees", ()))),
            "html_url": f"{self._web}/{kind}/{thread['number']}",
        }

    def issue(self, number):
        thread = self.threads[number]
        reply = _example("GET", "/issues") | self._common(thread)
        return {k: v for k, v in reply.items() if k != "pull_request" or "head" in thread}

    def pull(self, number, example=None):
        thread, example = self.threads[number], example or _example("GET", "/pulls/{pull_number}")
        owner, _, branch = thread["head"].rpartition(":")
        if thread["state"] == "open":
            ref = f"refs/forks/{branch}" if owner else f"refs/heads/{branch}"
            thread["sha"], thread["old"] = self.git("rev-parse", ref, thread["base"]).split()

        def side(name, ref, sha, home):
            repo = example[name]["repo"] | {"full_name": home}
            return example[name] | {"ref": ref, "sha": sha, "repo": repo}

        return (
            example
            | self._common(thread)
            | {
                "head": side("head", branch, thread["sha"], f"{owner}/vault" if owner else HOME),
                "base": side("base", thread["base"], thread["old"], HOME),
                "stack": thread.get("stack"),
                "draft": thread.get("draft", False),
                "merged": "landed" in thread,
                "merged_at": thread.get("merged_at"),
                "merged_by": self.user(thread["merger"]) if "merger" in thread else None,
                "merge_commit_sha": thread.get("landed"),
            }
        )

    def _open(self, login, body):
        number = len(self.threads) + 1
        self.threads[number] = {
            "number": number,
            "user": login,
            "state": "open",
            "labels": [],
        } | body
        return number

    def _checked(self, body):
        if len(body.get("body") or "") > MAX_BODY or len(body.get("title", "")) > 256:
            raise Refusal(422, "Body is too long")

    @route("GET", "/user", root="")
    def _(self, operation, login, given, body):
        if login.endswith("[bot]"):
            raise Refusal(403, "Resource not accessible by integration")
        return 200, operation.example() | {"login": login}

    @route("GET", "")
    def _(self, operation, login, given, body):
        rights = {"admin": False, "pull": True, "push": self.permissions[login] != "read"}
        facts = {"default_branch": "main", "permissions": rights, "private": self.private}
        return 200, operation.example() | facts

    @route("GET", "/installation")
    def _(self, operation, login, given, body):
        return 200, operation.example() | {"app_slug": APP.removesuffix("[bot]"), "account": None}

    @route("POST", "/app/installations/{installation_id}/access_tokens", root="")
    def _(self, operation, login, given, body):
        assert (login, body["repositories"]) == ("the app", ["vault"])
        return 201, {"token": token_of(APP), "expires_at": _now()}

    @route("GET", "/collaborators")
    def _(self, operation, login, given, body):
        writers = [n for n, right in self.permissions.items() if right != "read" and "[" not in n]
        listed = writers if self.lists_collaborators else []
        return 200, [operation.example() | {"login": name} for name in listed]

    @route("GET", "/assignees")
    def _(self, operation, login, given, body):
        return 200, [self.user(name) for name in self.permissions if "[" not in name]

    @route("GET", "/orgs/{org}/teams/{team_slug}/members", root="")
    def _(self, operation, login, given, body):
        members = self.teams.get(f"{given['org']}/{given['team_slug']}")
        if members is None:
            raise Refusal(403, "Resource not accessible by integration")
        return 200, [operation.example() | {"login": name} for name in members]

    @route("GET", "/labels")
    def _(self, operation, login, given, body):
        return 200, self._labels({"labels": self.labels})

    @route("POST", "/labels")
    def _(self, operation, login, given, body):
        if body["name"] in self.labels:
            raise Refusal(422, "Validation Failed")
        self.labels[body["name"]] = body
        return 201, operation.example(201) | body

    @route("PATCH", "/labels/{name}")
    def _(self, operation, login, given, body):
        assert len(body["description"]) <= 100
        self.labels[given["name"]] = body
        return 200, operation.example() | body

    @route("GET", "/issues/{issue_number}/timeline")
    def _(self, operation, login, given, body):
        events = self.timelines.get(int(given["issue_number"]), ())
        return 200, [operation.example() | {"event": e, "actor": self.user(by)} for e, by in events]

    @route("GET", "/pulls/{pull_number}/reviews")
    def _(self, operation, login, given, body):
        return 200, [each for number, each in self.reviews if number == int(given["pull_number"])]

    @route("POST", "/pulls/{pull_number}/reviews")
    def _(self, operation, login, given, body):
        number = int(given["pull_number"])
        states = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}
        review = operation.example() | {
            "id": next(self._ids),
            "user": self.user(login),
            "body": body.get("body", ""),
            "state": states.get(body["event"], "COMMENTED"),
            "commit_id": body.get("commit_id") or self.pull(number)["head"]["sha"],
            "submitted_at": _now(),
        }
        self.reviews.append((number, review))
        for each in body.get("comments", ()):
            lines = self.git("show", f"{review['commit_id']}:{each['path']}").split("\n")
            hunk = "\n+".join(["@@ -0,0 +1 @@", *lines[: each["line"]]])
            self._add_line_comment(number, login, each | {"diff_hunk": hunk})
        return 200, review

    def _add_line_comment(self, number, login, facts):
        example = _example("GET", "/pulls/{pull_number}/comments")
        comment = {key: value for key, value in example.items() if key != "in_reply_to_id"}
        comment |= facts | {"id": next(self._ids), "user": self.user(login)}
        self.line_comments.append((number, comment))
        return comment

    @route("GET", "/pulls/{pull_number}/comments")
    def _(self, operation, login, given, body):
        return 200, [each for n, each in self.line_comments if n == int(given["pull_number"])]

    @route("POST", "/pulls/{pull_number}/comments/{comment_id}/replies")
    def _(self, operation, login, given, body):
        [(number, first)] = [
            c for c in self.line_comments if c[1]["id"] == int(given["comment_id"])
        ]
        assert "in_reply_to_id" not in first
        facts = first | body | {"in_reply_to_id": first["id"]}
        return 201, self._add_line_comment(number, login, facts)

    @route("GET", "/collaborators/{username}/permission")
    def _(self, operation, login, given, body):
        if given["username"] not in self.permissions:
            raise Refusal(404, "Not Found")
        return 200, operation.example() | {"permission": self.permissions[given["username"]]}

    @route("GET", "/branches/{branch}")
    def _(self, operation, login, given, body):
        if not self.git("rev-parse", "-q", "--verify", f"refs/heads/{given['branch']}"):
            raise Refusal(404, "Branch not found")
        is_protected = bool(self.required) and given["branch"] == "main"
        return 200, operation.example() | {"protected": is_protected, "protection": {}}

    @route("GET", "/rules/branches/{branch}")
    def _(self, operation, login, given, body):
        if not self.has_rulesets:
            raise Refusal(403, "Upgrade to GitHub Pro or make this repository public")
        ref, checks = f"refs/heads/{given['branch']}", [{"context": self.required}]
        parameters = {
            "required_status_checks": checks,
            "strict_required_status_checks_policy": False,
        }
        rule = {"type": "required_status_checks", "parameters": parameters}
        sets = (each for each in self.rulesets if ref in each["conditions"]["ref_name"]["include"])
        rules = [rule] if self.required and given["branch"] == "main" else []
        return 200, rules + [rule for each in sets for rule in each["rules"]]

    @route("GET", "/rulesets")
    def _(self, operation, login, given, body):
        return 200, [operation.example() | each for each in self.rulesets]

    @route("POST", "/rulesets")
    def _(self, operation, login, given, body):
        if self.permissions[login] != "admin":
            raise Refusal(404, "Not Found")
        self.rulesets.append(body)
        return 201, operation.example(201) | body

    @route("GET", "/actions/workflows/{workflow_id}")
    def _(self, operation, login, given, body):
        state = "disabled_inactivity" if given["workflow_id"] in self.idled else "active"
        return 200, operation.example() | {"state": state}

    @route("PUT", "/actions/workflows/{workflow_id}/enable")
    def _(self, operation, login, given, body):
        self.idled.remove(given["workflow_id"])
        return 204, None

    @route("GET", "/actions/organization-variables")
    def _(self, operation, login, given, body):
        return 200, {"total_count": 0, "variables": []}

    @route("GET", "/actions/variables/{name}")
    def _(self, operation, login, given, body):
        return 200, operation.example() | {"value": _found(self.variables, given["name"])}

    @route("POST", "/actions/variables")
    def _(self, operation, login, given, body):
        self.variables[body["name"]] = body["value"]
        return 201, {}

    @route("GET", _ENVIRONMENT)
    def _(self, operation, login, given, body):
        return 200, operation.example() | self._environment(given)["settings"]

    @route("PUT", _ENVIRONMENT)
    def _(self, operation, login, given, body):
        if self.permissions[login] != "admin":
            raise Refusal(403, "Must have admin rights to Repository.")
        made = {"settings": body, "branches": [], "secrets": {}}
        self.environments[given["environment_name"]] = made
        return 200, operation.example() | body

    @route("GET", f"{_ENVIRONMENT}/deployment-branch-policies")
    def _(self, operation, login, given, body):
        found = [{"name": name} for name in self._environment(given)["branches"]]
        return 200, {"total_count": len(found), "branch_policies": found}

    @route("POST", f"{_ENVIRONMENT}/deployment-branch-policies")
    def _(self, operation, login, given, body):
        self._environment(given)["branches"].append(body["name"])
        return 200, body

    @route("GET", f"{_ENVIRONMENT}/secrets/public-key")
    def _(self, operation, login, given, body):
        return 200, {"key_id": "1", "key": base64.b64encode(bytes(self._lock.public_key)).decode()}

    @route("GET", f"{_ENVIRONMENT}/secrets/{{secret_name}}")
    def _(self, operation, login, given, body):
        _found(self._environment(given)["secrets"], given["secret_name"])
        return 200, operation.example()

    @route("PUT", f"{_ENVIRONMENT}/secrets/{{secret_name}}")
    def _(self, operation, login, given, body):
        value = SealedBox(self._lock).decrypt(base64.b64decode(body["encrypted_value"]))
        self._environment(given)["secrets"][given["secret_name"]] = value.decode()
        return 201, {}

    def _environment(self, given):
        return _found(self.environments, given["environment_name"])

    @property
    def secrets(self):
        """Those that the workflow's jobs which write are given."""
        name = self.variables.get("CREWGATE_ENVIRONMENT")
        return self.environments[name]["secrets"] if name else {}

    @route("POST", "/pulls")
    def _(self, operation, login, given, body):
        if login == ACTIONS and not self.actions_open_pulls:
            raise Refusal(403, "GitHub Actions is not permitted to create or approve pull requests")
        return 201, self.pull(self._open(login, body))

    @route("GET", "/pulls")
    def _(self, operation, login, given, body):
        wanted = given.get("head", "").removeprefix("maintainer:")
        found = [
            number
            for number, each in self.threads.items()
            if "head" in each and wanted in ("", each["head"])
            if given["state"] in ("all", each["state"])
        ]
        return 200, [self.pull(number, operation.example()) for number in found]

    @route("GET", "/pulls/{pull_number}")
    def _(self, operation, login, given, body):
        return 200, self.pull(int(given["pull_number"]))

    @route("PATCH", "/pulls/{pull_number}")
    def _(self, operation, login, given, body):
        self.pull(number := int(given["pull_number"]))
        self.threads[number] |= body
        return 200, self.pull(number)

    @route("GET", "/pulls/{pull_number}/commits")
    def _(self, operation, login, given, body):
        pull = self.pull(int(given["pull_number"]))
        log = self.git("log", "--format=%H %al", f"{pull['base']['sha']}..{pull['head']['sha']}")
        rows = (line.split() for line in log.splitlines())
        people = (
            (sha, self.user(name) if name in self.permissions else None) for sha, name in rows
        )
        return 200, [
            operation.example() | {"sha": s, "author": p, "committer": p} for s, p in people
        ]

    @route("PUT", "/pulls/{pull_number}/merge")
    def _(self, operation, login, given, body):
        pull = self.pull(number := int(given["pull_number"]))
        base, head = pull["base"]["sha"], pull["head"]["sha"]
        states = [
            s["state"] for s in self.statuses if (s["sha"], s["context"]) == (head, self.required)
        ]
        if self.required and states[-1:] != ["success"]:
            raise Refusal(405, "Required status check is expected")
        landed = self.merged(base, head, body["merge_method"])
        self.git("update-ref", f"refs/heads/{pull['base']['ref']}", landed)
        self.threads[number] |= {"state": "closed", "landed": landed}
        self.threads[number] |= {"merged_at": _now(), "merger": login}
        return 200, {"sha": landed, "merged": True, "message": "Merged"}

    def merged(self, base, head, method):
        tree = self.git("merge-tree", "--write-tree", base, head)
        if method == "merge":
            return self.git("commit-tree", "-p", base, "-p", head, "-m", "Merge", tree)
        messages = self.git("log", "--reverse", "--format=* %B", f"{base}..{head}")
        return self.git("commit-tree", "-p", base, "-m", f"Squash\n\n{messages}", tree)

    @route("POST", "/statuses/{sha}")
    def _(self, operation, login, given, body):
        assert len(body["description"]) <= 140
        self.statuses.append(body | {"sha": given["sha"], "created_at": _now()})
        return 201, operation.example(201) | body

    @route("POST", "/dispatches")
    def _(self, operation, login, given, body):
        self.dispatches.append(body)
        return 204, None

    @route("GET", "/commits/{ref}/check-runs")
    def _(self, operation, login, given, body):
        sample, asked = operation.example()["check_runs"][0], (given["ref"], given["check_name"])
        found = [sample | r for r in self.check_runs if (r["head_sha"], r["name"]) == asked]
        return 200, {"total_count": len(found), "check_runs": found}

    @route("GET", "/commits/{ref}/statuses")
    def _(self, operation, login, given, body):
        found = [
            each | {"id": n} for n, each in enumerate(self.statuses) if each["sha"] == given["ref"]
        ]
        return 200, [operation.example() | each for each in reversed(found)]

    @route("GET", "/issues")
    def _(self, operation, login, given, body):
        found = (n for n, t in self.threads.items() if given.get("creator", t["user"]) == t["user"])
        return 200, list(map(self.issue, found))[::-1]

    @route("POST", "/issues")
    def _(self, operation, login, given, body):
        self._checked(body)
        if not self.has_issues:
            raise Refusal(410, "Issues are disabled for this repo")
        return 201, self.issue(self._open(login, body))

    @route("PATCH", "/issues/{issue_number}")
    def _(self, operation, login, given, body):
        self._checked(body)
        self.threads[int(given["issue_number"])] |= body | {"updated_at": _now()}
        return 200, self.issue(int(given["issue_number"]))

    @route("POST", "/issues/{issue_number}/labels")
    def _(self, operation, login, given, body):
        thread = self.threads[int(given["issue_number"])]
        thread["labels"] = sorted({*thread["labels"], *body["labels"]})
        return 200, self._labels(thread)

    @route("DELETE", "/issues/{issue_number}/labels/{name}")
    def _(self, operation, login, given, body):
        thread = self.threads[int(given["issue_number"])]
        if given["name"] not in thread["labels"]:
            raise Refusal(404, "Label does not exist")
        thread["labels"].remove(given["name"])
        return 200, self._labels(thread)

    @route("GET", "/issues/{issue_number}/comments")
    def _(self, operation, login, given, body):
        return 200, [c for n, c in self.comments.values() if n == int(given["issue_number"])]

    @route("POST", "/issues/{issue_number}/comments")
    def _(self, operation, login, given, body):
        self._checked(body)
        number, identifier, now = int(given["issue_number"]), next(self._ids), _now()
        if number in self.locked:
            raise Refusal(403, "Unable to create comment because issue is locked.")
        facts = {"id": identifier, "user": self.user(login), "created_at": now, "updated_at": now}
        self.comments[identifier] = number, operation.example(201) | facts | body
        return 201, self.comments[identifier][1]

    @route("GET", "/issues/comments/{comment_id}")
    def _(self, operation, login, given, body):
        if int(given["comment_id"]) not in self.comments:
            raise Refusal(404, "Not Found")
        return 200, self.comments[int(given["comment_id"])][1]

    @route("PATCH", "/issues/comments/{comment_id}")
    def _(self, operation, login, given, body):
        self._checked(body)
        number, comment = self.comments[int(given["comment_id"])]
        self.comments[comment["id"]] = number, comment | body | {"updated_at": _now()}
        return 200, self.comments[comment["id"]][1]

    @route("DELETE", "/issues/comments/{comment_id}")
    def _(self, operation, login, given, body):
        self.comments.pop(int(given["comment_id"]), None)
        return 204, None
