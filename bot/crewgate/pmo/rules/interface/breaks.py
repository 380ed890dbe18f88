"""How a new declaration breaks the callers or the implementers of an old one."""

from collections.abc import Iterator
from typing import NamedTuple

from crewgate.analysis.code.signatures import Declaration, Member, Parameter, Signature, Type

_ANYTHING = {"Any", "object", "any", "unknown"}
_CONSTRUCTORS = ("__init__", "constructor")
_NO_ARGUMENTS = Member(0, (Signature((), frozenset()),))


class Break(NamedTuple):
    member: str
    what: str  # follows the member's name in a sentence


def breaks(old: Declaration, new: Declaration) -> Iterator[Break]:
    if old.is_public and not new.is_public:
        yield Break("", "is no longer exported")
    if old.is_structural and not new.is_structural:
        yield Break("", "must now be inherited from")
    if new.type_parameters > old.type_parameters:
        yield Break("", "needs more type arguments")
    for base in sorted(set(old.bases) - set(new.bases)):
        yield Break("", f"no longer extends {base}")
    for base in sorted(set(new.bases) - set(old.bases)) if old.is_structural else ():
        yield Break("", f"now extends {base}, which its implementers may lack")
    for name in sorted(old.members.keys() | new.members.keys()):
        is_constructor = name in _CONSTRUCTORS
        implied = _NO_ARGUMENTS if is_constructor and not (old.bases or new.bases) else None
        was, now = old.members.get(name, implied), new.members.get(name, implied)
        if was and now:
            what = _member_break(was, now, old.is_implemented and not is_constructor)
        elif now:
            what = "is new, and implementers lack it" if now.is_required else None
        else:
            what = "is gone"
        if what:
            yield Break(name, what)


def _member_break(old: Member, new: Member, is_implemented: bool) -> str | None:
    if bool(old.signatures) != bool(new.signatures):
        return "must now be called" if new.signatures else "can no longer be called"
    if new.is_required and not old.is_required:
        return "is now required of implementers"
    if new.is_optional and not old.is_optional:
        return "may now be missing"
    if old.is_static and not new.is_static:
        return "now needs an instance"
    if new.is_read_only and not old.is_read_only:
        return "is now read-only"
    if not _fits(new.type, old.type, exactly=is_implemented or not old.is_read_only):
        return "changes its type"
    for signature in old.signatures:
        faults = [_signature_break(signature, now, is_implemented) for now in new.signatures]
        if all(faults):
            return faults[0]
    if is_implemented and new.is_required and len(new.signatures) > len(old.signatures):
        return "gains an overload that implementers lack"
    return None


def _signature_break(old: Signature, new: Signature, is_implemented: bool) -> str | None:
    if old.is_async != new.is_async:
        return "becomes asynchronous" if new.is_async else "is no longer asynchronous"
    returned_nothing = not is_implemented and old.returns in ({"None"}, {"void"})
    if not (returned_nothing or _fits(new.returns, old.returns, exactly=is_implemented)):
        return "changes its return type"
    unmatched = dict(enumerate(new.parameters))
    for position, was in enumerate(old.parameters):
        label = f"parameter {was.name or position + 1}"
        index = _counterpart(was, position, new.parameters)
        if index is None:
            return f"no longer takes its {label} as it did"
        now = unmatched.pop(index, new.parameters[index])
        if was.is_optional and not now.is_optional:
            return f"now requires its {label}"
        if not _fits(was.type, now.type, exactly=is_implemented):
            return f"changes the type of its {label}"
    for position, now in unmatched.items():
        if not now.is_optional:
            return f"requires a new parameter {now.name or position + 1}"
        # JavaScript drops an argument that a function does not take. Python raises.
        if (
            is_implemented
            and now.name
            and not any(parameter.kind == "**" for parameter in old.parameters)
        ):
            return f"takes a new parameter {now.name}, which implementers lack"
    return None


def _counterpart(was: Parameter, position: int, parameters: tuple[Parameter, ...]) -> int | None:
    for index, now in enumerate(parameters):
        if was.kind == "positional":
            is_same = index == position and now.kind == was.kind and was.name in (None, now.name)
        else:
            is_same = now.name == was.name if was.kind == "keyword" else now.kind == was.kind
        if is_same:
            return index
    return None


def _fits(given: Type, accepted: Type, exactly: bool) -> bool:
    """A type that is not written fits any."""
    if not given or not accepted or given == accepted:
        return True
    return not exactly and (given <= accepted or bool(accepted & _ANYTHING))
