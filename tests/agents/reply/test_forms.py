"""The many ways in which models send the same file."""

import json

import pytest

from support.scripted_ollama import NativeCall, file_reply

KEYS = "src/storage/keys.py"
DONE = "def fingerprint(key):\n    return key[:4]\n"
NEW = "src/storage/new.py"
CALL = json.dumps({"name": "write_file", "arguments": {"path": NEW, "content": DONE}})
EDIT = "<<<<<<< SEARCH\n    raise NotImplementedError\n=======\n    return key[:4]\n>>>>>>> REPLACE"


@pytest.mark.parametrize(
    "reply",
    [
        f"{NEW}\n```python\n{DONE}```",
        f"### File: `{NEW}`\n\n`````\n{DONE}`````\n",
        f"1. **./{NEW}** (new):\n~~~py\n{DONE}~~~",
        f"Here is `{NEW}`:\n```python\n{DONE}```\nUse it so:\n```\nfingerprint(k)\n```",
        f"```python title={NEW}\n{DONE}```",
        f"```python\n# {NEW}\n{DONE}```",
        f"{NEW}\n  ```\n  def fingerprint(key):\n      return key[:4]\n  ```",
        f"<think>\n{file_reply(KEYS, 'draft')}</think>\n{file_reply(NEW, DONE)}",
        file_reply(NEW, DONE).replace("\n", "\r\n"),
        CALL,
        f"<tool_call>\n{CALL}\n</tool_call>",
        f"I will write it.\n```json\n{CALL}\n```",
        NativeCall("write_file", {"path": NEW, "content": DONE}),
    ],
)
def test_a_new_file(agent, reply):
    assert agent.work(reply).files == [NEW]
    assert agent.read(NEW) == DONE


@pytest.mark.parametrize(
    "reply",
    [
        f"Sure!\n```python\n{DONE}```\nFor example:\n```python\nfingerprint('abc')\n```",
        f"keys.py\n```\n{DONE}```",
        f"{KEYS}\n{EDIT}",
        f"```\n{KEYS}\n{EDIT}\n```",
        f"```python\n{EDIT}\n```",
        NativeCall(
            "edit_file",
            {"path": KEYS, "search": "raise NotImplementedError", "replace": "return key[:4]"},
        ),
    ],
)
def test_the_file_in_focus(agent, reply):
    assert agent.work(reply).files == [KEYS]
    assert agent.read(KEYS) == DONE


@pytest.mark.parametrize("fence", ["```", "````"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "# Use\n```python\nf()\n```\nThen:\n```\npip install x\n```\nThe end.\n"),
        ("a.md", "Run:\n```\nmake all\n```\n"),
        ("a.md", "ASSUMPTION: text\nREAD: x.py\n<think>kept</think>\n"),
        ("a.py", 'def f():\n    """Use:\n    ```\n    f()\n    ```\n    """\n'),
        ("a.py", '"""Use:\n```\nf(1)\n```\n"""\nA = 1\n'),
        ("a.json", CALL + "\n"),
    ],
)
def test_a_file_that_holds_fences_or_protocol_words_arrives_whole(agent, fence, name, text):
    path = f"src/storage/{name}"
    work = agent.work(f"{path}\n{fence}\n{text}{fence}\n\n{file_reply(KEYS, DONE)}")
    assert (work.files, work.assumptions) == ([path, KEYS], [])
    assert agent.read(path) == text


def test_no_tools_are_offered_so_a_model_without_them_works(agent):
    assert agent.work(file_reply(KEYS, DONE)).files == [KEYS]
    assert "tools" not in agent.ollama.requests[0].body
