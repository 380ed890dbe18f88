"""Takes review comments to the tasks that own their lines, and answers each thread."""

from functools import cache, partial

from crewgate.analysis.secrets import redact
from crewgate.base.text import one_line, printable, shorten
from crewgate.forge.actions.context import JobContext
from crewgate.forge.actions.runner import say
from crewgate.forge.actions.ticket import Remark
from crewgate.forge.api import Forge, ForgeError
from crewgate.forge.api.models import ReviewThread
from crewgate.forge.crews import rework
from crewgate.forge.output import comments, views
from crewgate.forge.pulls.state import PullState
from crewgate.records.base import Status
from crewgate.records.verdict import Verdict

_MAX_TEXT = 2000


def open_remarks(job: JobContext, pr: PullState) -> list[Remark]:
    """One for each thread in which a writer has spoken since crewgate last settled it."""
    forge, number, remarks = job.forge, pr.pull.number, []
    threads, may_write = forge.review_threads(number), cache(forge.may_write)
    answered = _answered(forge, number, threads) if threads else set()
    for thread in threads:
        # Only a writer's words reach a model.
        people = (
            c for c in thread.comments if not (c.user.is_bot or c.user.is_called(forge.login))
        )
        said = [each for each in people if may_write(each.user.login)]
        if not said or comments.reply_line(f"line {said[-1].id}") in answered:
            continue
        place = f"{thread.path}:{thread.line}" if thread.line else thread.path
        code = thread.hunk.rstrip("\n").rpartition("\n")[2][1:].strip() if thread.line else ""
        quoted = f", `{one_line(code, 200)}`" if code else ""
        words = shorten("\n".join(each.body.strip() for each in said), _MAX_TEXT)
        text = printable(redact(f"A reviewer commented on {place}{quoted}: {words}"))
        task = rework.task_for(pr, thread.path)
        remarks.append(Remark(comment=said[-1].id, path=thread.path, task=task, text=text))
    return remarks


def answer(job: JobContext, pr: PullState, remarks: list[Remark]) -> None:
    """With what the run that `pr` last recorded did about each."""
    if not remarks:
        return
    forge, number, verdict = job.forge, pr.pull.number, pr.history[-1].verdict
    threads = forge.review_threads(number)
    answered = _answered(forge, number, threads)
    by_id = {each.id: (thread, each) for thread in threads for each in thread.comments}
    for remark in (each for each in remarks if each.comment in by_id):
        key = f"line {remark.comment}"
        key += "" if _is_settled(remark, verdict) else f" in {verdict.dossier.run}"
        if (line := comments.reply_line(key)) in answered:
            continue
        thread, comment = by_id[remark.comment]
        text = views.remark_answer(job, pr, remark, one_line(redact(comment.body), 120))
        try:
            forge.answer_thread(number, thread, line + text, partial(_has, forge, number, line))
        except ForgeError as error:  # such as for a line that is gone
            say(f"warning: an answer goes to the conversation, as {error}")
            comments.reply(forge, number, key, text)


def _is_settled(remark: Remark, verdict: Verdict) -> bool:
    """Work that is unfinished, or that must be redone, leaves the thread for the next run."""
    own = [each for each in verdict.dossier.deliveries if each.task == remark.task]
    return not own or (own[-1].outcome.finished and verdict.status is not Status.NON_CONFORME)


def _answered(forge: Forge, number: int, threads: list[ReviewThread]) -> set[str]:
    """The hidden first line of each of crewgate's replies."""
    inline = (c for each in threads for c in each.comments if c.user.is_called(forge.login))
    bodies = [each.body for each in inline] + [each.body for each in forge.own_comments(number)]
    return {body.partition("\n")[0] + "\n" for body in bodies}


def _has(forge: Forge, number: int, line: str) -> bool:
    return line in _answered(forge, number, forge.review_threads(number))
