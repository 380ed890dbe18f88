"""Commits the agents' work, merges it, and keeps the branches in step with the journal."""

from collections.abc import Callable

from crewgate.orchestrator.state.commit_messages import agent_message, merge_message
from crewgate.orchestrator.state.config import RunConfig
from crewgate.orchestrator.state.journal import Journal
from crewgate.records.change import FileChange
from crewgate.records.dossier import Delivery
from crewgate.records.names import agent_branch, synthesis_branch
from crewgate.repository import branches
from crewgate.repository.changes import diff
from crewgate.repository.git import Repository
from crewgate.repository.merges import Merge, automatic_merge, neutral_git

ARCHIVE = "crewgate-archive"


class Synthesis:
    """The run's branches. Commits are written first, then the journal, then the refs."""

    def __init__(
        self,
        repository: Repository,
        config: RunConfig,
        journal: Journal,
        say: Callable[[str], None],
    ) -> None:
        self._repository = repository
        self._workflow = config.workflow
        self._title = config.story.title
        self._journal = journal
        self._say = say

    def commit(self, tree: str, parent: str, deliveries: list[Delivery]) -> str:
        message = agent_message(self._workflow, self._title, deliveries)
        return self._repository.write_commit(tree, [parent], message, deliveries[-1].agent)

    def merge(self, agent: str, commit: str) -> list[str]:
        """Merges a commit. Returns the conflicting paths; if there are any, nothing is merged."""
        journal = self._journal
        journal.move_head(agent, commit)
        parents = [journal.synthesis, commit]
        tree, conflicts = self._merged(parents)
        if not conflicts:
            message = merge_message(self._workflow, agent_branch(self._workflow, agent))
            journal.move_synthesis(
                self._repository.write_commit(tree, parents, message, "orchestrator")
            )
        return sorted(conflicts)

    def save(self) -> None:
        self._journal.save()
        self._move_branches(keep_old=not self._journal.must_rebuild)

    def drop_history_with_secrets(self) -> None:
        if self._journal.must_rebuild:
            self._say("Rebuilding the branches, so that no commit keeps the secret")
            self._rebuild()
            self.save()
            self._journal.finish_rebuild()

    def _rebuild(self) -> None:
        """Give each agent one commit with its files as they are now, and no history."""
        journal = self._journal
        merged = journal.merged
        last_writer = {path: delivery.agent for delivery in merged for path in delivery.files}
        changes = diff(self._repository, journal.base, journal.synthesis)
        journal.clear_branches()
        for agent in dict.fromkeys(delivery.agent for delivery in merged):
            if own := [file for file in changes if last_writer.get(file.path) == agent]:
                deliveries = [delivery for delivery in merged if delivery.agent == agent]
                tree = self.tree_with(journal.base, own)
                self.merge(agent, self.commit(tree, journal.base, deliveries))
        if others := [file for file in changes if file.path not in last_writer]:
            message = f"{self._workflow}: keep the changes that people made\n"
            tree = self.tree_with(journal.synthesis, others)
            journal.move_synthesis(
                self._repository.write_commit(tree, [journal.synthesis], message, "orchestrator")
            )
        journal.point_deliveries_at_heads()

    def adopt_commits_by_people(self) -> None:
        """Whatever a person added to the branches between two runs is kept, and judged."""
        journal = self._journal
        tips = self._tips()
        tip = tips.get(synthesis_branch(self._workflow), journal.synthesis)
        if tip != journal.synthesis and self._repository.is_ancestor(journal.synthesis, tip):
            journal.move_synthesis(tip)
            journal.forget_reviews()
        for agent, head in journal.heads.items():
            tip = tips.get(agent_branch(self._workflow, agent), head)
            if tip != head and self._repository.is_ancestor(head, tip):
                journal.move_head(agent, tip)
                journal.forget_reviews()
                if not self._repository.is_ancestor(tip, journal.synthesis):
                    self.merge(agent, tip)

    def _move_branches(self, keep_old: bool) -> None:
        """Moves the branches to the journal's commits.

        Commits that they would lose are archived.
        """
        wanted = {agent_branch(self._workflow, a): sha for a, sha in self._journal.heads.items()}
        wanted[synthesis_branch(self._workflow)] = self._journal.synthesis
        tips = self._tips()
        lost = {
            branch: tip
            for branch, tip in tips.items()
            if keep_old
            and tip != wanted.get(branch)
            and not self._follows(wanted.get(branch, self._journal.base), tip)
        }
        self._archive(lost)
        for branch in sorted({*tips, *wanted}):
            if tips.get(branch) != wanted.get(branch):
                branches.move(self._repository, branch, wanted.get(branch), tips.get(branch))

    def archive_all(self) -> None:
        """Archives the workflow's branches, before a new run."""
        tips = self._tips()
        self._archive(tips)
        for branch, tip in tips.items():
            branches.move(self._repository, branch, None, tip)

    def _merged(self, parents: list[str]) -> Merge:
        ours, theirs = parents
        if ours in self._parents_of(theirs):  # the synthesis has not moved since the task began
            return Merge(f"{theirs}^{{tree}}", frozenset())
        with neutral_git(self._repository, keep_objects=True) as git:
            return automatic_merge(git, parents)

    def _follows(self, newer: str, older: str) -> bool:
        return older in self._parents_of(newer) or self._repository.is_ancestor(older, newer)

    def _parents_of(self, commit: str) -> list[str]:
        """The commit's parents, read without starting a Git process."""
        headers = self._repository.read_object(commit).partition(b"\n\n")[0].split(b"\n")
        return [line[7:].decode() for line in headers if line.startswith(b"parent ")]

    def _tips(self) -> dict[str, str]:
        prefixes = (agent_branch(self._workflow, ""), synthesis_branch(self._workflow))
        return branches.list_branches(self._repository, *prefixes)

    def _archive(self, tips: dict[str, str]) -> None:
        if not tips:
            return
        folder = f"{ARCHIVE}/{self._workflow}/"
        taken = {name.split("/")[2] for name in branches.list_branches(self._repository, folder)}
        folder += str(max((int(name) for name in taken if name.isdecimal()), default=0) + 1)
        for branch, tip in tips.items():
            name = branch.replace(f"/{self._workflow}", "", 1)
            branches.move(self._repository, f"{folder}/{name}", tip, None)
        self._say(f"The earlier branches of {self._workflow} are kept under {folder}/")

    def tree_with(self, commit: str, files: list[FileChange]) -> str:
        return self._repository.write_tree(commit, {file.path: file.new for file in files})
