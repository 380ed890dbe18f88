"""A team's random history, made with Git and crewgate, and the truth about each commit."""

import random
from dataclasses import dataclass, field

from support.ledgers import REVIEWED
from support.quick_repos import QuickRepo
from support.repos import VAULT
from vscode.rig.history import day, days_ago

FIRST_DAY = 200  # days ago
HOURS_A_STEP = 7
AT_ONCE = 3  # changes in progress
LINES_APART = 8  # so that Git merges two edits of the shared file
FOLDERS = {"GO": "src/api", "NON_CONFORME": "src/storage", "ESCALADE": "src/vault"}
CLAUDE = "\n\nCo-authored-by: Claude <noreply@anthropic.com>"


@dataclass
class Landing:
    commits: list[str]  # the last is the one that landed it
    outcome: str
    how: str | None = None
    workflow: str | None = None
    status: str | None = None
    agents: list[str] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)  # of the decisions in force when it landed
    since: list[str] = field(default_factory=list)  # later decisions, and waivers that ended
    unjudged_commits: list[str] = field(default_factory=list)
    may_be_unknown: bool = False  # only the day of its landing tells, and Git does not keep that

    @property
    def holds(self):
        return self.outcome == "as judged" and not self.since


class Team:
    """Each change is a generator, and their steps are shuffled together."""

    def __init__(self, folder, seed, changes):
        self.repo, self.random = QuickRepo(folder), random.Random(seed)
        self.landings, self.names, self.hours = [], ["US-1", "US-2", "US-3"], 0
        self.revertible = {}  # by change, its commit or that commit's last revert
        with self.next_hour():
            shared = "".join(f"line {number}\n" for number in range(LINES_APART * (changes + 1)))
            root = self.repo.commit(VAULT | REVIEWED | {"NOTES.md": shared})
        self.landings.append(Landing([root], "unjudged"))
        kinds = [self.change] * 6 + [self.push, self.pull, self.revert]
        waiting = [self.random.choice(kinds)(number) for number in range(1, changes + 1)]
        while waiting:
            steps = self.random.choice(waiting[:AT_ONCE])
            with self.next_hour():
                if next(steps, "done") == "done":
                    waiting.remove(steps)

    def next_hour(self):
        self.hours += HOURS_A_STEP
        days, hour = divmod(self.hours, 24)
        self.ago = FIRST_DAY - days
        return days_ago(self.ago, hour)

    def chance(self, share):
        return self.random.random() < share

    def on(self, branch, files, message):
        self.repo.git("switch", "-q", branch)
        commit = self.repo.commit(files, message=message)
        self.repo.git("switch", "-q", "main")
        return commit

    def crewgate(self, *arguments):
        result = self.repo.crewgate(*arguments)
        assert result.code != 2, result.err

    def push(self, number):
        commit = self.repo.commit({f"docs/{number}.md": "Pushed\n"}, message=f"Push {number}")
        self.landings.append(Landing([commit], "unjudged"))
        yield

    def revert(self, _):
        """Of a change, or of a revert: what comes back has not been judged again."""
        if self.revertible:
            change, commit = self.revertible.popitem()
            is_merge = " " in self.repo.git("show", "-s", "--format=%P", commit)
            self.repo.git("revert", "--no-edit", *["-m1"] * is_merge, commit)
            self.revertible[change] = self.repo.git("rev-parse", "HEAD")
            self.landings.append(Landing([self.revertible[change]], "unjudged"))
        yield

    def pull(self, number):
        """Someone commits on their own copy of main, pulls, and pushes."""
        git, laptop = self.repo.git, f"laptop-{number}"
        git("branch", laptop)
        own = self.on(laptop, {f"docs/{number}.md": "Mine\n"}, f"Mine {number}")
        yield
        yield
        yield
        git("switch", "-q", laptop)
        git("merge", "-q", "-m", "Merge branch 'main' of example.com:team/vault", "main")
        merge = git("rev-parse", "HEAD")
        git("switch", "-q", "main")
        git("merge", "-q", "--ff-only", laptop)
        self.landings.append(Landing([own], "unjudged"))
        if merge != own:
            self.landings.append(Landing([merge], "nothing new", "merge"))

    def change(self, number):
        name = self.names.pop(0)
        yield from Change(self, number, name).steps()
        self.repo.git("branch", "-qD", name)
        self.names.insert(0, name)  # the next change is likely to use it again


class Change:
    def __init__(self, team, number, name):
        self.team, self.git, self.number, self.name = team, team.repo.git, number, name
        self.status = team.random.choice(["GO", "GO", "NON_CONFORME", "ESCALADE", "ESCALADE"])
        self.agents = ["claude"] * team.chance(0.5)
        self.approval, self.last_day, self.is_revoked = None, None, False
        self.needs_review = self.status == "ESCALADE"

    def steps(self):
        team = self.team
        self.commit()
        yield
        is_judged = team.chance(0.85)
        if is_judged:
            self.judge()
            yield
        is_open = is_judged and self.status == "ESCALADE"
        if is_open and team.chance(0.75):
            self.approve(team.random.choice([None, None, None, None, 0, 1, 30]))
            yield
            if self.is_waived() and team.chance(0.3):
                self.revoke()
                yield
        elif is_open and team.chance(0.5):
            team.crewgate("resolve", self.name, "reject", "--reason", "No")
            self.status, is_open = "NON_CONFORME", False
            yield
        slipped = is_judged and team.chance(0.15)
        extra = slipped and team.on(self.name, {f"docs/{self.number}.md": "More\n"}, "Slip it in")
        landing = self.land(is_judged, extra)
        yield
        if extra:
            return
        if not is_judged and landing.how != "fast-forward" and team.chance(0.5):
            self.judge("--base", self.start)
        elif is_open and not self.approval and team.chance(0.7):
            self.approve(None)
            landing.since.append("approve")
        elif self.is_waived() and not self.last_day and team.chance(0.8):
            self.revoke()
            landing.since.append("revoke")
        else:
            return
        team.revertible.pop(self, None)  # that verdict would cover the work if it came back

    def commit(self):
        team, number = self.team, self.number
        self.start = self.git("rev-parse", "main")
        self.git("branch", self.name)
        code = "open('keys')\n" if self.status == "NON_CONFORME" else f"SIZE = {number}\n"
        parts = [{f"{FOLDERS[self.status]}/part_{number}.py": code}]
        if team.chance(0.5):
            line = f"line {number * LINES_APART}\n"
            notes = (team.repo.folder / "NOTES.md").read_text()
            parts.append({"NOTES.md": notes.replace(line, f"edited {line}")})
        if team.chance(0.3):
            parts.append({f"docs/part_{number}.md": "Read me\n"})
        for index, files in enumerate(parts):
            team.on(self.name, files, f"Part {index} of {number}" + CLAUDE * len(self.agents))

    def judge(self, *flags):
        names = ("--head", self.name, "--workflow", self.name)
        self.team.crewgate("judge", *names, "--record", *flags)

    def approve(self, days):
        self.approval = f"Agreed to {self.number}"
        self.last_day = None if days is None else self.team.ago - days
        self.status = "GO"
        until = [] if days is None else ["--until", day(-days)]
        self.team.crewgate("resolve", self.name, "approve", "--reason", self.approval, *until)

    def is_waived(self):
        has_ended = self.last_day is not None and self.team.ago < self.last_day
        return bool(self.approval) and not self.is_revoked and not has_ended

    def revoke(self):
        """Half the time the command is stopped before the verdict that follows."""
        self.team.crewgate("resolve", self.name, "revoke", "--reason", "A mistake")
        self.is_revoked = True
        if self.team.chance(0.5):
            self.git("branch", "-f", "pmo/verdicts", "pmo/verdicts^")
        else:
            self.status = "ESCALADE"

    def land(self, is_judged, extra):
        git, team, before = self.git, self.team, self.git("rev-parse", "main")
        ways = ["merge", "squash", "fast-forward" if before == self.start else "rebase"]
        how = team.random.choice(ways)
        if how in ("merge", "squash") and team.chance(0.3):  # the branch takes main in first
            git("switch", "-q", self.name)
            git("merge", "-q", "--no-edit", "main")
            git("switch", "-q", "main")
        if how == "merge":
            git("merge", "-q", "--no-ff", "-m", f"Land {self.number}", self.name)
        elif how == "squash":
            git("merge", "-q", "--squash", self.name)
            git("commit", "-qm", f"Land {self.number}")
        elif how == "rebase":
            git("cherry-pick", f"main..{self.name}")
        else:
            git("merge", "-q", "--ff-only", self.name)
        commits = git("rev-list", "--reverse", "--topo-order", f"{before}..main").split()
        if how in ("merge", "squash"):
            team.revertible[self] = commits[-1]
        if not is_judged or (extra and how == "squash"):
            return self.unjudged(commits, how)
        if extra and how != "merge":
            team.landings.append(Landing([commits.pop()], "unjudged"))
        landing = Landing(commits, "as judged", how, self.name, self.status, self.agents)
        if extra and how == "merge":
            landing.outcome, landing.unjudged_commits = "partly judged", [extra]
        if self.status != "GO" or (self.approval and not self.is_waived()):
            landing.outcome = "against its verdict"
        if self.is_waived():
            landing.reasons = [self.approval]
            landing.since = ["waiver ended"] * (self.last_day is not None)
        elif self.needs_review and self.status == "NON_CONFORME":
            landing.reasons = ["No"]
        landing.may_be_unknown = self.last_day is not None and how in ("rebase", "fast-forward")
        team.landings.append(landing)
        return landing

    def unjudged(self, commits, how):
        """With no verdict, only a merge shows which commits came together."""
        if how == "merge":
            self.team.landings.append(Landing(commits, "unjudged", how, agents=self.agents))
        else:
            agents = [] if how == "squash" else self.agents
            self.team.landings += [Landing([each], "unjudged", agents=agents) for each in commits]
        return Landing(commits, "unjudged", how)
