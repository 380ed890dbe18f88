"""What a run's model calls cost."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta

from crewgate.records.base import Record

_Count = Annotated[int, Meta(ge=0)]


class Cost(Record):
    """One agent's calls, and the time that it waited for them."""

    agent: str
    calls: _Count = 0
    prompt_tokens: _Count = 0
    reply_tokens: _Count = 0
    seconds: Annotated[float, Meta(ge=0)] = 0.0

    @property
    def cells(self) -> tuple[str, ...]:
        """Calls, tokens in, tokens out and time, for a table."""
        minutes, seconds = divmod(round(self.seconds), 60)
        time = f"{minutes} min {seconds} s" if minutes else f"{self.seconds:.1f} s"
        return f"{self.calls:,}", f"{self.prompt_tokens:,}", f"{self.reply_tokens:,}", time


def total(costs: Iterable[Cost], agent: str = "total") -> Cost:
    parts = list(costs)
    return Cost(
        agent=agent,
        calls=sum(each.calls for each in parts),
        prompt_tokens=sum(each.prompt_tokens for each in parts),
        reply_tokens=sum(each.reply_tokens for each in parts),
        seconds=round(sum((each.seconds for each in parts), 0.0), 3),
    )


def by_agent(costs: Iterable[Cost]) -> list[Cost]:
    parts = list(costs)
    agents = sorted({each.agent for each in parts})
    return [total((each for each in parts if each.agent == agent), agent) for agent in agents]


def with_total(costs: list[Cost]) -> list[Cost]:
    return [*costs, total(costs)] if len(costs) > 1 else costs
