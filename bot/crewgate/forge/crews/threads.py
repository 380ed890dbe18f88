"""Takes review comments to the tasks that own their lines, and answers each thread."""

from functools import cache

from crewgate.analysis.secrets import redact
from crewgate.forge.actions.context import JobContext
from crewgate.forge.actions.ticket import Remark
from crewgate.forge.api import Forge
from crewgate.forge.api.models import LineComment, ReviewThread
from crewgate.forge.crews import rework
from crewgate.forge.output import comments, views
from crewgate.forge.pulls.state import PullState
from crewgate.text import printable, shorten

_MAX_TEXT = 2000


def open_remarks(job: JobContext, pr: PullState) -> list[Remark]:
    """One for each thread in which a writer has spoken since crewgate last answered."""
    forge, remarks = job.forge, []
    may_write = cache(forge.may_write)
    for thread in forge.review_threads(pr.pull.number):
        # Only a writer's words reach a model.
        people = [c for c in thread.comments if not c.user.is_bot and not _is_ours(forge, c)]
        said = [each for each in people if may_write(each.user.login)]
        if not said or _answer_to(forge, thread, said[-1].id):
            continue
        place = f"{thread.path}:{thread.line}" if thread.line else thread.path
        code = thread.hunk.rstrip("\n").rpartition("\n")[2][1:].strip() if thread.line else ""
        quoted = f", `{shorten(code, 200)}`" if code else ""
        words = shorten("\n".join(each.body.strip() for each in said), _MAX_TEXT)
        text = printable(redact(f"A reviewer commented on {place}{quoted}: {words}"))
        task = rework.task_for(pr, thread.path)
        remarks.append(Remark(comment=said[-1].id, path=thread.path, task=task, text=text))
    return remarks


def answer(job: JobContext, pr: PullState, remarks: list[Remark]) -> None:
    """With what the run that `pr` last recorded did about each."""
    forge, number = job.forge, pr.pull.number
    threads = forge.review_threads(number) if remarks else []
    by_comment = {each.id: thread for thread in threads for each in thread.comments}
    for remark in remarks:
        thread = by_comment.get(remark.comment)
        if thread and not _answer_to(forge, thread, remark.comment):
            with comments.unless_refused("the answer to a review comment"):
                _post(forge, number, thread, remark.comment, views.remark_answer(job, pr, remark))


def _post(forge: Forge, number: int, thread: ReviewThread, comment: int, text: str) -> None:
    def find() -> LineComment | None:
        found = (_answer_to(forge, each, comment) for each in forge.review_threads(number))
        return next(filter(None, found), None)

    forge.answer_thread(number, thread, comments.reply_line(comment) + text, find)


def _answer_to(forge: Forge, thread: ReviewThread, comment: int) -> LineComment | None:
    line = comments.reply_line(comment)
    ours = (each for each in thread.comments if _is_ours(forge, each))
    return next((each for each in ours if each.body.startswith(line)), None)


def _is_ours(forge: Forge, comment: LineComment) -> bool:
    return comment.user.is_called(forge.login)
