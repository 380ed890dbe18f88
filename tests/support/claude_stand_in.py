"""Stands in for `claude -p`, from its documented flags. It never reaches a model.

Beside its copy lie replies.json, by the title of the schema or as "text", and calls.jsonl,
which it writes. A file named verbose stands for that setting.
"""

import argparse
import json
import sys
from pathlib import Path

parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("-p", "--print", action="store_true", required=True)
parser.add_argument("--output-format", choices=["text", "json", "stream-json"], default="text")
parser.add_argument("--tools", nargs="+", default=["default"])
parser.add_argument("--json-schema", type=json.loads)
parser.add_argument("--system-prompt")
parser.add_argument("--settings", type=json.loads)
for flag in ("--strict-mcp-config", "--no-session-persistence", "--disable-slash-commands"):
    parser.add_argument(flag, action="store_true")
options, here = parser.parse_args(), Path(__file__).parent

call = {**vars(options), "prompt": sys.stdin.read(), "folder": str(Path.cwd())}
with (here / "calls.jsonl").open("a") as calls:
    print(json.dumps(call), file=calls)
form = options.json_schema["title"] if options.json_schema else "text"
reply = json.loads((here / "replies.json").read_text()).get(form)
result = {"type": "result", "subtype": "success", "is_error": reply is None, "session_id": "0"}
said = {"result": "", "structured_output": reply} if reply else {"result": "Not logged in"}
answer = result | ({"result": reply} if reply and form == "text" else said)
if (here / "verbose").exists():
    answer = [{"type": "system", "subtype": "init"}, {"type": "assistant"}, answer]
print(json.dumps(answer) if options.output_format == "json" else said["result"])
sys.exit(reply is None)
