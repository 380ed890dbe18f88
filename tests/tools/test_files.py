import io
import sys

import pypdf
import pytest
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from crewgate.base.errors import CrewgateError
from crewgate.tools.definition import ToolError

HSM = "src/storage/hsm.py"


def refusal(call, name, **arguments):
    with pytest.raises(ToolError) as raised:
        call(name, **arguments)
    return str(raised.value)


def test_a_long_file_is_read_in_parts_and_cannot_be_replaced_whole(tools):
    path = "src/storage/long.txt"
    call = tools({path: "".join(f"line {number}\r\n" for number in range(1, 5001))})

    part = call("file_read", path=f"./{path}", first_line=2, last_line=3)

    assert part == "line 2\nline 3\n[lines 2-3 of 5000]"
    assert call("file_read", path=path).endswith(" of 5000]")
    assert "has 5000 lines" in refusal(call, "file_read", path=path, first_line=5001)
    assert "had not seen all" in refusal(call, "file_write", path=path, content="short")


def test_reads_stay_in_the_committed_files(tools, vault):
    (vault.folder.parent / "private.txt").write_text("private words")
    (vault.folder / "link.txt").symlink_to("../private.txt")
    call = tools({})
    (vault.folder / ".env").write_text("private words")

    for path in ("../private.txt", str(vault.folder.parent / "private.txt"), ".env", ".git/HEAD"):
        assert "has no file" in refusal(call, "file_read", path=path)
    for name in ("file_read", "json_tool", "csv_reader", "pdf_reader"):
        assert "is a link" in refusal(call, name, path="link.txt")
    assert "no file or folder" in refusal(call, "directory_read", path="..")
    assert call("grep", pattern="private") == call("directory_search", query="private")
    assert call("grep", pattern="private") == "No match."


def test_changes_are_seen_by_every_tool_and_not_by_the_disk(tools, vault):
    call = tools()

    call("file_write", path="src/storage/new/a.py", content="SIZE = 1\n")
    call("file_write", path="src/storage/new/a.py", content="SIZE = 2\n")
    call("edit_file", path=HSM, search="% 8", replace="% SIZE")

    assert call("grep", pattern="SIZE$").split("\n") == [
        f"{HSM}:2: return sum(name.encode()) % SIZE"
    ]
    assert call("file_read", path="src/storage/new/a.py") == "SIZE = 2"
    assert "new/" in call("directory_read", path="src/storage/").split("\n")
    assert "is a folder" in refusal(call, "file_write", path="src/storage/new", content="a")
    assert "only by case" in refusal(call, "file_write", path="src/storage/new/A.py", content="a")
    assert vault.git("status", "--porcelain") == ""


def test_writes_meet_the_guards_of_a_reply(tools):
    call = tools()
    assert "had not seen all" in refusal(call, "file_write", path=HSM, content="A = 1\n")
    before = call("file_read", path=HSM)

    for path, content, why in [
        ("src/api/routes.py", "A = 1\n", "belongs to cloud"),
        ("contracts/storage.yaml", "a: 1\n", "policy file"),
        ("src/storage/../api/a.py", "A = 1\n", "holds '..'"),
        ("src/storage/a.py", "def (:\n", "does not parse"),
        (HSM, "def slot(name):\n    pass\n# ... rest of the code ...\n", "leaves something out"),
        (HSM, "A = 1\n", "lost slot"),
    ]:
        assert why in refusal(call, "file_write", path=path, content=content)
    assert "2 times" in refusal(call, "edit_file", path=HSM, search="name", replace="label")
    assert call("file_read", path=HSM) == before


def test_finding(tools):
    call = tools()

    assert call("directory_read") == "README.md\ncontracts/\nsrc/"
    assert call("glob", pattern="h*.py") == call("glob", pattern="src/*/h*") == HSM
    assert call("grep", pattern="DEF h", path="src", ignore_case=True).startswith("src/api/routes")
    assert call("directory_search", query="slots", path="src").startswith(f"[{HSM}:1-2]\ndef slot")
    assert "Unusable regular expression" in refusal(call, "grep", pattern="(")
    assert "Unusable pattern" in refusal(call, "glob", pattern="../*")


def test_a_runaway_search_is_stopped(tools, monkeypatch):
    monkeypatch.setattr("crewgate.tools.files._GREP_SECONDS", 0.05)
    call = tools({"a.txt": "a" * 200 + "!"})

    assert "took too long" in refusal(call, "grep", pattern="(a|aa)+$", path="a.txt")


def test_json_and_csv(tools):
    call = tools({"a.json": '{"keys": [{"id": "é"}]}', "a.csv": '\ufeffid;note\n1;"a;\nb"\n2;c\n'})

    assert call("json_tool", path="a.json", query="keys[0].id") == '"é"'
    assert "keys there: keys" in refusal(call, "json_tool", path="a.json", query="key")
    assert "has 1 item" in refusal(call, "json_tool", path="a.json", query="keys.1")
    assert "Not valid JSON" in refusal(call, "json_tool", text="{")
    assert (
        call("csv_reader", path="a.csv", limit=1) == '{"id": "1", "note": "a;\\nb"}\n[1 of 2 rows]'
    )
    assert call("csv_reader", path="a.csv", columns=["id"], first_row=2).startswith('{"id": "2"}')
    assert "columns: id, note" in refusal(call, "csv_reader", path="a.csv", columns=["x"])


def pdf_of(*texts):
    def dictionary(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer, file = pypdf.PdfWriter(), io.BytesIO()
    font = dictionary(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in texts:
        page, content = writer.add_blank_page(200, 200), StreamObject()
        content.set_data(f"BT /F 12 Tf ({text}) Tj ET".encode())
        page.replace_contents(content)
        page[NameObject("/Resources")] = dictionary(Font=dictionary(F=font))
    writer.write(file)
    return file.getvalue()


def test_pdf(tools, monkeypatch):
    call = tools({"a.pdf": pdf_of("Keys", "Rotation")})

    assert call("pdf_reader", path="a.pdf") == "[page 1 of 2]\nKeys\n[page 2 of 2]\nRotation"
    assert "has 2 pages" in refusal(call, "pdf_reader", path="a.pdf", first_page=3)
    assert "not a readable PDF" in refusal(call, "pdf_reader", path="README.md")
    monkeypatch.setitem(sys.modules, "pypdf", None)
    with pytest.raises(CrewgateError, match=r"pip install '\.\[pdf\]'"):
        call("pdf_reader", path="a.pdf")
