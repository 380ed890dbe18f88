"""Requests through PyGithub, which wait out throttling and never create a thing twice."""

import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import count
from typing import Any, TypeVar

import github

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line

_ATTEMPTS = 5
_TIMEOUT_SECONDS = 60
_LONGEST_WAIT_SECONDS = 3600  # GitHub counts requests by the hour
# The next version has no `merge_commit_sha`. GitHub keeps this one until March 2028 at least.
_API_VERSION = "2022-11-28"
_PAGE = {"per_page": 100}

T = TypeVar("T")


class ForgeError(CrewgateError):
    pass


class RequestRefused(ForgeError):
    """The forge understood, and said no."""

    def __init__(self, request: str, status: int, message: str) -> None:
        super().__init__(f"the forge refused {request} with {status}: {message}")
        self.status = status


class _NoAnswer(ForgeError):
    """The request may or may not have been carried out."""


class Api:
    def __init__(self, url: str, auth: github.Auth.Auth, say: Callable[[str], None]) -> None:
        self.url = url
        self._say = say
        # PyGithub's own retry repeats POSTs.
        self._requester = github.Github(
            base_url=url,
            auth=auth,
            api_version=_API_VERSION,
            retry=None,
            timeout=_TIMEOUT_SECONDS,
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester

    def get(self, path: str, **query: object) -> Any:
        return self._persist(lambda: self._request("GET", path, query))[1]

    def pages(self, path: str, **query: object) -> Iterator[Any]:
        for page in count(1):
            paged = {**query, **_PAGE, "page": page}
            headers, items = self._persist(partial(self._request, "GET", path, paged))
            yield from items or ()
            if 'rel="next"' not in headers.get("link", ""):
                return

    def send(self, verb: str, path: str, body: object = None) -> Any:
        """For writes that do no harm when repeated."""
        return self._persist(lambda: self._request(verb, path, body=body))[1]

    def create(self, path: str, body: object, find: Callable[[], Any]) -> Any:
        """When an answer is lost, `find` tells whether the thing was made after all."""
        attempts = count()

        def attempt() -> Any:
            return (next(attempts) and find()) or self._request("POST", path, body=body)[1]

        return self._persist(attempt)

    def _persist(self, attempt: Callable[[], T]) -> T:
        for number in range(_ATTEMPTS - 1):
            try:
                return attempt()
            except _NoAnswer as error:
                self._wait(2**number, str(error))
        try:
            return attempt()
        except _NoAnswer as error:
            raise ForgeError(f"{error}, {_ATTEMPTS} times: run this again later") from None

    def _request(
        self, verb: str, path: str, query: dict[str, Any] | None = None, body: object = None
    ) -> tuple[dict[str, Any], Any]:
        request = f"{verb} {path}"
        for _ in range(_ATTEMPTS):
            try:
                return self._requester.requestJsonAndCheck(verb, path, query, input=body)
            except OSError as error:  # as are all the errors of PyGithub's HTTP client
                raise _NoAnswer(f"{self.url} gave no answer ({type(error).__name__})") from None
            except github.GithubException as error:
                if error.status >= 500:
                    raise _NoAnswer(f"the forge answered {request} with {error.status}") from None
                details = error.data if isinstance(error.data, dict) else {}
                message = one_line(str(details.get("message", "no reason given")), 200)
                seconds = _throttled_for(error.status, error.headers or {}, message)
                if seconds is None:
                    raise RequestRefused(request, error.status, message) from None
            if seconds > _LONGEST_WAIT_SECONDS:
                break
            self._wait(seconds, "the forge's rate limit is reached")
        raise ForgeError(f"the forge's rate limit stops {request}: run this again later")

    def _wait(self, seconds: float, cause: str) -> None:
        self._say(f"Waiting {seconds:.0f} s, as {cause}")
        time.sleep(seconds)


def _throttled_for(status: int, headers: Mapping[str, Any], message: str) -> float | None:
    if status not in (403, 429):
        return None
    if str(headers.get("retry-after", "")).isdecimal():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and "x-ratelimit-reset" in headers:
        return max(float(headers["x-ratelimit-reset"]) - time.time(), 0) + 1
    return 60 if status == 429 or "rate limit" in message.lower() else None
