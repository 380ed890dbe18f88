"""Trees written once, with `«before|after»` wherever a change is expected."""

import re


def before(marked: dict[str, str]) -> dict[str, str]:
    return {path: re.sub(r"«([^|]*)\|[^»]*»", r"\1", text) for path, text in marked.items()}


def after(marked: dict[str, str]) -> dict[str, str]:
    return {path: re.sub(r"«[^|]*\|([^»]*)»", r"\1", text) for path, text in marked.items()}


def changed(texts: dict[str, str], changes: dict[str, str | None]) -> dict[str, str]:
    return {path: text for path, text in {**texts, **changes}.items() if text is not None}
