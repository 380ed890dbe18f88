"""A governed repository on a forge, as its people use it. The same steps work on both forges."""

import base64
import itertools
import json
import uuid
from functools import cache

import requests
import yaml

from crewgate.forge.workflows import Workflows
from support.forges import github_state
from support.forges.gitea_server import Runner, wait_for
from support.forges.jobs import Run
from support.forges.tools import sample_events
from support.repos import VAULT, Repo

CONTEXT = "crewgate/pmo"


@cache
def workflow_files(relayed=True):
    """As `init --source .` writes them for github.com, or else for another forge."""
    workflows = Workflows(".", relayed=relayed)
    return workflows.files() | workflows.installer_files()


class Site:
    """`home`, `url`, `api`, `bot` and the tokens come from the subclass."""

    secrets = {}

    def __init__(self, folder, ollama):
        self.folder, self.ollama = folder, ollama
        self.repo = Repo(folder / "laptop")
        self.git = self.repo.git
        self._branches = (f"work-{number}" for number in itertools.count(1))
        login = base64.b64encode(f"x:{self.token('maintainer')}".encode()).decode()
        self.git("remote", "add", "origin", f"{self.url}/{self.home}.git")
        self.git("config", "http.extraHeader", f"Authorization: Basic {login}")
        self.git("config", "user.email", "author@example.com")
        self.variables = {
            "GITHUB_API_URL": self.api,
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_REPOSITORY": self.home,
            "OLLAMA_HOST": ollama.host,
        }

    def govern(self, files=None, **settings):
        policy = {"contracts/pmo.yaml": json.dumps({"pmo": settings})}
        self.git("switch", "-q", "main", check=False)
        self.repo.commit(VAULT | policy | (files or {}))
        self.git("push", "-q", "origin", "main")
        return self

    def call(self, role, verb, path, body=None, check=True):
        address = f"{self.api}/repos/{self.home}{path}"
        headers = {"Authorization": f"token {self.token(role)}"}
        reply = requests.request(verb, address, json=body, headers=headers, timeout=120)
        assert reply.ok or not check, reply.text
        return (reply.json() if reply.content else None) if check else reply

    def get(self, path):
        return self.call("maintainer", "GET", path)

    def run(self, event, **options):
        return Run(self, event, **options).whole()

    def propose(self, files, run=True, by="author", branch=None, agent=None, fork=False, **fields):
        """Open a pull request, and unless told otherwise let the workflow run."""
        branch = branch or next(self._branches)
        self.git("switch", "-qc", branch, "main")
        self.repo.commit(files, agent)
        self.push(branch, fork)
        fields = {"title": "A change", "base": "main", "body": ""} | fields
        head, by = (f"reader:{branch}", "reader") if fork else (branch, by)
        number = self.call(by, "POST", "/pulls", fields | {"head": head})["number"]
        return PullRequest(self, number, branch, fork).happened("opened", run)

    def issues(self):
        return [each for each in self.get("/issues?state=all") if not each.get("pull_request")]

    def said(self, number):
        found = self.get(f"/issues/{number}/comments")
        return [each["body"] for each in found if each["user"]["login"] == self.bot]

    def say(self, role, number, text):
        """Returns the event."""
        comment = self.call(role, "POST", f"/issues/{number}/comments", {"body": text})
        return self.comment_event(number, comment)

    def close_issue(self, number, by="maintainer"):
        self.call(by, "PATCH", f"/issues/{number}", {"state": "closed"})
        return self.run(self.issue_event(number, "closed", by))

    def label_issue(self, number, name, by="maintainer"):
        """Returns the event."""
        self.label(number, name, by)
        return self.issue_event(number, "labeled", by, label={"name": name})

    def statuses(self, commit, context=CONTEXT):
        found = sorted(self.get(f"/commits/{commit}/statuses"), key=lambda each: each["id"])
        return [each.get("state") or each["status"] for each in found if each["context"] == context]

    def branches(self):
        rows = (row.split() for row in self.git("ls-remote", "--heads", "origin").splitlines())
        return {ref.removeprefix("refs/heads/"): sha for sha, ref in rows}

    def fetch(self):
        self.git("fetch", "-q", "origin")

    def ledger(self, branch="pmo/verdicts"):
        """Its files, by their path below `verdicts/`."""
        self.fetch()
        listing = ("ls-tree", "-r", "--name-only", f"origin/{branch}:verdicts")
        return {
            path: yaml.safe_load(self.git("show", f"origin/{branch}:verdicts/{path}"))
            for path in self.git(*listing, check=False).split()
        }

    def history(self, workflow):
        files = self.ledger().items()
        own = (each for path, each in files if path.startswith(f"{workflow}/"))
        return [each["pmo_verdict"]["status"] for each in own if "pmo_verdict" in each]

    def assert_verified(self):
        self.fetch()
        result = self.repo.crewgate("verify", "--format", "json")
        assert result.code == 0, result.out + result.err
        ledger = result.document["ledgers"][-1]
        assert ledger["replayed"] == ledger["verdicts"] > 0, ledger


class PullRequest:
    def __init__(self, site, number, branch, fork=False):
        self.site, self.number, self.branch, self.is_fork = site, number, branch, fork

    def happened(self, action, run=True, **more):
        self.event = self.site.pull_event(self.number, action, **more)
        self.run = self.site.run(self.event) if run else None
        return self

    def push(self, files, run=True, message="Change"):
        site, before = self.site, self.head
        site.fetch()
        site.git("switch", "-qC", self.branch, before)
        site.repo.commit(files, message=message)
        site.push(self.branch, self.is_fork)
        return self.happened("synchronize", run, before=before)

    def say(self, role, text, on=None, **options):
        self.event = self.site.say(role, on or self.number, text)
        self.run = self.site.run(self.event, **options)
        return self

    def review(self, role, verdict="APPROVE", body="", lines=None, run=True, **fields):
        """`lines` has comments by path and line."""
        site = self.site
        comments = [
            {"path": path, site.line_key: line, "body": text}
            for (path, line), text in (lines or {}).items()
        ]
        fields |= {"event": site.review_words.get(verdict, verdict), "body": body}
        site.call(role, "POST", f"/pulls/{self.number}/reviews", fields | {"comments": comments})
        if run:
            self.event = site.review_event(self, role, body)
            self.run = site.run(self.event)
        return self

    def edit(self, action, run=True, **fields):
        self.site.call("maintainer", "PATCH", f"/pulls/{self.number}", fields)
        return self.happened(action, run)

    def label(self, name, run=True):
        self.site.label(self.number, name)
        return self.happened("labeled", run, label={"name": name})

    def merge(self, method="merge"):
        """Whether the forge let it in."""
        is_in = self.site.merge(self.number, method)
        return is_in and bool(self.happened("closed"))

    @property
    def head(self):
        return self.site.get(f"/pulls/{self.number}")["head"]["sha"]

    @property
    def status(self):
        return next(reversed(self.site.statuses(self.head)), None)

    @property
    def labels(self):
        return [label["name"] for label in self.site.get(f"/pulls/{self.number}")["labels"]]

    @property
    def comment(self):
        [body] = [b for b in self.site.said(self.number) if b.startswith("<!-- crewgate {")]
        return body

    @property
    def replies(self):
        return [b for b in self.site.said(self.number) if b.startswith("<!-- crewgate-reply")]


class GitHubSite(Site):
    home, bot = github_state.HOME, github_state.ACTIONS
    pmo_token = github_state.token_of(bot)
    read_token = f"{pmo_token}_read"
    token = staticmethod(github_state.token_of)
    line_key, review_words = "line", {}

    def __init__(self, folder, ollama, double):
        self.double, self.state, self.url, self.api = double, double.state, double.url, double.api
        super().__init__(folder, ollama)

    def run(self, event, **options):
        """With the runs that it dispatches."""
        sent = len(self.state.dispatches)
        run = super().run(event, **options)
        for dispatch in self.state.dispatches[sent:]:
            facts = {"client_payload": dispatch["client_payload"]}
            self.run(self.event("repository_dispatch", dispatch["event_type"], **facts), **options)
        return run

    @property
    def secrets(self):
        return self.state.secrets

    def push(self, branch, fork=False):
        self.git("push", "-qf", "origin", f"{branch}:refs/{'forks' if fork else 'heads'}/{branch}")

    def protect(self):
        self.state.required = CONTEXT

    def label(self, number, name, by="maintainer"):
        self.call(by, "POST", f"/issues/{number}/labels", {"labels": [name]})

    def add_writer(self, login):
        self.state.permissions[login] = "write"

    def add_team(self, *members):
        self.state.teams["acme/keepers"] = members
        return "acme/keepers"

    def label_meanings(self):
        return {name: label["description"] for name, label in self.state.labels.items()}

    def line_comments(self, number):
        return self.get(f"/pulls/{number}/comments")

    def issue_event(self, number, action, by, **more):
        issue, sender = self.state.issue(number), self.state.user(by)
        return self.event("issues", action, issue=issue, sender=sender, **more)

    def relayed(self, pull, action, **facts):
        """The end of the relay's run."""
        origin = {"head_branch": pull.branch, "head_sha": pull.head, "event": "pull_request"}
        origin |= {"display_title": f"Relay: {action} #{pull.number}", "conclusion": "skipped"}
        owner = {"login": "reader" if pull.is_fork else "maintainer"}
        origin |= {"head_repository": {"id": 1, "owner": owner}}
        return self.event("workflow_run", "completed", workflow_run=origin | facts)

    def new_day(self):
        nightly = {"path": ".github/workflows/crewgate-nightly.yml", "event": "schedule"}
        return self.run(self.event("workflow_run", "completed", workflow_run=nightly))

    def review_event(self, pull, role, body):
        """A review comes through the relay."""
        origin = {"head_branch": pull.branch, "head_sha": pull.head, "event": "pull_request_review"}
        return self.event("workflow_run", "completed", workflow_run=origin)

    def merge(self, number, method):
        return self.call(
            "author", "PUT", f"/pulls/{number}/merge", {"merge_method": method}, False
        ).ok

    def event(self, kind, action, **facts):
        """GitHub's sample payload, with our facts laid over its own."""
        samples = sample_events()[kind]
        sample = next((each for each in samples if each["action"] == action), samples[0])
        facts["repository"] = {"default_branch": "main", "full_name": self.home}
        laid = {k: sample.get(k, {}) | v if isinstance(v, dict) else v for k, v in facts.items()}
        return sample | laid | {"action": action}

    def pull_event(self, number, action, **more):
        return self.event("pull_request", action, pull_request=self.state.pull(number), **more)

    def comment_event(self, number, comment):
        return self.event(
            "issue_comment", "created", issue=self.state.issue(number), comment=comment
        )


class GiteaSite(Site):
    bot = "pmo"
    line_key, review_words = "new_position", {"APPROVE": "APPROVED"}
    _ACTIONS = {"synchronize": "synchronized", "labeled": "label_updated"}

    def __init__(self, folder, ollama, gitea, private=True):
        self._gitea, self.url, self.api, self.token = gitea, gitea.url, gitea.api, gitea.tokens.get
        self.pmo_token, self.read_token = gitea.tokens["pmo"], gitea.tokens["read-only"]
        self._name = f"vault-{uuid.uuid4().hex[:6]}" if private else "vault"
        self.home = f"maintainer/{self._name}"
        fields = {"name": self._name, "private": private, "default_branch": "main"}
        headers = {"Authorization": f"token {self.token('maintainer')}"}
        self._id = requests.post(f"{self.api}/user/repos", json=fields, headers=headers).json()[
            "id"
        ]
        for role, right in (("author", "write"), ("pmo", "admin"), ("reader", "read")):
            self.call("maintainer", "PUT", f"/collaborators/{role}", {"permission": right})
        super().__init__(folder, ollama)

    def govern(self, files=None, **settings):
        super().govern(workflow_files(relayed=False) | (files or {}), **settings)
        wait_for(lambda: not self.get("")["empty"], "the first push")
        return self

    def push(self, branch, fork=False):
        if not fork:
            self.git("push", "-qf", "origin", branch)
            return
        self.call("reader", "POST", "/forks", {}, check=False)
        login = base64.b64encode(f"x:{self.token('reader')}".encode()).decode()
        as_reader = (
            "-c",
            "http.extraHeader=",
            "-c",
            f"http.extraHeader=Authorization: Basic {login}",
        )
        self.git(*as_reader, "push", "-qf", f"{self.url}/reader/{self._name}.git", branch)

    def protect(self):
        rule = {
            "rule_name": "main",
            "enable_status_check": True,
            "status_check_contexts": [CONTEXT],
        }
        self.call("maintainer", "POST", "/branch_protections", rule)

    def label(self, number, name, by="maintainer"):
        made = self.call("maintainer", "POST", "/labels", {"name": name, "color": "#cccccc"})
        self.call(by, "POST", f"/issues/{number}/labels", {"labels": [made["id"]]})

    def add_writer(self, login):
        self.call("maintainer", "PUT", f"/collaborators/{login}", {"permission": "write"})

    def add_team(self, *members):
        def send(verb, path, body=None):
            headers = {"Authorization": f"token {self.token('maintainer')}"}
            reply = requests.request(verb, self.api + path, json=body, headers=headers)
            assert reply.ok, reply.text
            return reply.content and reply.json()

        organisation = f"acme-{self._name}"
        send("POST", "/orgs", {"username": organisation})
        fields = {"name": "keepers", "permission": "read", "units": ["repo.code"]}
        team = send("POST", f"/orgs/{organisation}/teams", fields)["id"]
        for login in (*members, self.bot):
            send("PUT", f"/teams/{team}/members/{login}")
        return f"{organisation}/keepers"

    def label_meanings(self):
        return {label["name"]: label["description"] for label in self.get("/labels")}

    def line_comments(self, number):
        reviews = f"/pulls/{number}/reviews"
        return [
            c for each in self.get(reviews) for c in self.get(f"{reviews}/{each['id']}/comments")
        ]

    def issue_event(self, number, action, by, label=None):
        def is_wanted(sent):
            added = sent.get("issue", {}).get("labels") or ()
            facts = sent["action"], sent.get("issue", {}).get("number"), sent["sender"]["login"]
            has_label = label is None or label["name"] in [each["name"] for each in added]
            return has_label and facts == (self._ACTIONS.get(action, action), number, by)

        return self._sent(is_wanted)

    def review_event(self, pull, role, body):
        """A review comes through the relay."""
        return self._woken_by(lambda event: event.get("review"))

    def new_day(self):
        """Started by hand, as no test can wait for the night."""
        path = "/actions/workflows/crewgate-nightly.yml/dispatches"
        self.call("maintainer", "POST", path, {"ref": "main"})
        return self.run(self._woken_by(lambda event: "workflow" in event and "inputs" in event))

    def _woken_by(self, is_wanted):
        token = self.call("maintainer", "POST", "/actions/runners/registration-token")["token"]
        earlier = self.queued
        Runner(self._gitea, token).end_runs(is_wanted)
        return self._sent(lambda sent: "workflow_run" in sent and sent not in earlier)

    def merge(self, number, method):
        def answer():
            reply = self.call("author", "POST", f"/pulls/{number}/merge", {"Do": method}, False)
            return "try again later" not in reply.text.lower() and [reply]

        [reply] = wait_for(answer, "Gitea's conflict check")
        assert reply.ok or "status checks" in reply.text, reply.text
        return reply.ok

    def pull_event(self, number, action, **_):
        """What Gitea itself queued."""
        action, head = (
            self._ACTIONS.get(action, action),
            self.get(f"/pulls/{number}")["head"]["sha"],
        )
        return self._sent(
            lambda sent: (
                (sent["action"], sent.get("number")) == (action, number)
                and sent["pull_request"]["head"]["sha"] == head
            )
        )

    def comment_event(self, number, comment):
        return self._sent(lambda sent: sent.get("comment", {}).get("id") == comment["id"])

    def _sent(self, is_wanted):
        return wait_for(lambda: next(filter(is_wanted, self.queued), None), "the run", 20)

    @property
    def queued(self):
        return self._gitea.queued(self._id)
