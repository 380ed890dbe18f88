"""Checks a Python agent's file by reading it. Nothing in it is run."""

import ast
from collections.abc import Iterable, Iterator

from crewgate.base.text import one_line, suggestion

_PLAIN_DECORATORS = {"skill", "on_message", "staticmethod", "classmethod", "property"}


def faults_in_source(
    path: str, source: bytes | None, name: str, wanted_skills: Iterable[str | None]
) -> Iterator[str]:
    """The faults that are certain from the source. Imported or computed values are not checked."""
    if source is None:
        yield f"{path}: there is no such file"
        return
    try:
        module = ast.parse(source, path)
        compile(module, path, "exec", dont_inherit=True)  # finds errors that parsing alone does not
    except SyntaxError as error:
        yield f"{path}:{error.lineno or 1}: SyntaxError: {one_line(error.msg, 300)}"
        return
    except (ValueError, RecursionError, MemoryError) as error:
        yield f"{path}: it cannot be parsed: {one_line(str(error), 300)}"
        return
    if any(_may_bind(node, name) for node in ast.walk(module)):
        return
    classes = {node.name: node for node in ast.walk(module) if isinstance(node, ast.ClassDef)}
    if (found := classes.get(name)) is None:
        fix = suggestion(name, classes) if classes else "the file has no class"
        yield f"{path}: no agent is named {name}; {fix}"
    elif not found.decorator_list:
        yield f"{path}:{found.lineno}: {name} is not under @agent"
    elif entries := _entries(found):
        skills, takes_text = entries
        for wanted in dict.fromkeys(wanted_skills):
            if wanted is not None and wanted not in skills:
                fix = suggestion(wanted, skills) if skills else "it has none, so name none"
                yield f"{path}:{found.lineno}: {name} has no skill '{one_line(wanted, 60)}'; {fix}"
            elif wanted is None and len(skills) > 1 and not takes_text:
                fix = f"name one of {', '.join(skills)}"
                yield f"{path}:{found.lineno}: {name} has several skills; {fix}"


def _may_bind(node: ast.AST, name: str) -> bool:
    if isinstance(node, ast.ImportFrom):
        is_ours = node.module == "crewgate"
        return not is_ours and any((each.asname or each.name) in (name, "*") for each in node.names)
    return isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store)


def _entries(agent: ast.ClassDef) -> tuple[list[str], bool] | None:
    """Its skills, and whether it has an @on_message. None if only running it would tell."""
    if agent.bases or not set(map(_name_of, agent.decorator_list)) <= {"agent", "orchestrated"}:
        return None
    skills, takes_text = [], False
    for node in agent.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            for decorator in node.decorator_list:
                kind = _name_of(decorator)
                if kind not in _PLAIN_DECORATORS:
                    return None
                takes_text = takes_text or kind == "on_message"
                if kind == "skill":
                    match decorator:
                        case ast.Call(args=[ast.Constant(value=str(skill)), *_]):
                            skills.append(skill)
                        case _:
                            return None
        elif not isinstance(node, ast.Pass | ast.Expr):
            return None
    return skills, takes_text


def _name_of(decorator: ast.expr) -> str:
    called = decorator.func if isinstance(decorator, ast.Call) else decorator
    return ast.unparse(called).removeprefix("crewgate.")
