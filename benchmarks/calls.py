"""Counts the calls and the prompt tokens that the default crew spends on small stories.

Each story runs in a new repository, after an unedited `crewgate init`. The model is a script that
does what a competent one would: each agent makes its edits when it sees the files, asks to READ
those that it does not see, and else has nothing to do. It is the same script for every commit.
Tokens are characters divided by four. A prompt's reusable prefix is the longest that it shares
with an earlier prompt of the run.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import rig

ROOT = Path(__file__).parents[1]
CHARACTERS_A_TOKEN = 4
PRICES, CART, TESTS = "shop/prices.py", "shop/cart.py", "tests/test_prices.py"
PROJECT = {
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1.0"\n'
    '[tool.setuptools]\npackages = ["shop"]\n',
    "shop/__init__.py": "",
    PRICES: (
        "def add_tax(price, rate):\n    return round(price * (1 + rate), 2)\n\n\n"
        "def discounted(price, percent):\n    return price - price * percent // 100\n"
    ),
    CART: (
        "from shop.prices import add_tax\n\n\n"
        "def total(prices):\n    return add_tax(sum(prices), 0.2)\n"
    ),
    TESTS: (
        "from shop import prices\n\n\ndef test_tax():\n    assert prices.add_tax(10, 0.2) == 12\n"
    ),
    "README.md": "# shop\n\nCall `add_tax(price, rate)` for a price with tax.\n",
    "Dockerfile": "FROM python:3.11\nCOPY . /app\n",
}
CHANGELOG = {"CHANGELOG.md": "# Changes\n\n- First release.\n"}

Edit = tuple[str, str, str]  # a path, the old text and the new; no old text appends


@dataclass(frozen=True)
class Story:
    name: str
    text: str
    edits: dict[str, list[Edit]]  # by agent


def a_test(name: str, claim: str) -> Edit:
    return TESTS, "", f"\n\ndef test_{name}():\n    assert {claim}"


STORIES = [
    Story(
        "feature",
        "# Split a bill\n\nAdd `split(price, people)`, which gives each person's share.",
        {
            "backend": [(PRICES, "", "\n\ndef split(price, people):\n    return price / people")],
            "tests": [a_test("split", "prices.split(9, 3) == 3")],
        },
    ),
    Story(
        "bug",
        "# Discounts lose their cents\n\n`discounted(10, 25)` gives 8, and should give 7.5.",
        {
            "backend": [(PRICES, "percent // 100", "percent / 100")],
            "tests": [a_test("cents", "prices.discounted(10, 25) == 7.5")],
        },
    ),
    Story(
        "rename",
        "# Rename `add_tax` to `with_tax`\n\nThe old name suggests that it changes its argument.",
        {
            "backend": [
                (PRICES, "def add_tax(", "def with_tax("),
                (CART, "import add_tax", "import with_tax"),
                (CART, "return add_tax(", "return with_tax("),
            ],
            "tests": [(TESTS, "prices.add_tax(", "prices.with_tax(")],
            "docs": [("README.md", "`add_tax(", "`with_tax(")],
        },
    ),
    Story(
        "docs",
        "# Explain discounts\n\nThe README should say how to get a discount.",
        {"docs": [("README.md", "", "\nCall `discounted(price, percent)` for a discount.")]},
    ),
    Story(
        "deployment",
        "# Run on Python 3.12\n\nThe Docker image should use Python 3.12.",
        {"cloud": [("Dockerfile", "python:3.11", "python:3.12")]},
    ),
]


def shared(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


@dataclass
class Script:
    story: Story
    keeps_a_changelog: bool
    prompts: list[str] = field(default_factory=list)
    done: set[str] = field(default_factory=set)

    def answer(self, body: dict) -> str:
        prompt = "\n".join(message["content"] for message in body["messages"])
        self.prompts.append(prompt)
        agent = re.match(r"You are (\w+)", prompt)[1]
        if body.get("format"):
            return json.dumps({"is_correct": True, "objections": []})
        if agent == "security":
            return "No weakness found in this change."
        edits = list(self.story.edits.get(agent, []))
        if agent == "docs" and self.keeps_a_changelog and "backend" in self.story.edits:
            edits.append(("CHANGELOG.md", "", f"- {self.story.text.splitlines()[0][2:]}."))
        if agent in self.done or not edits:
            return "NOTHING TO DO: the story asks nothing of my files."
        if unseen := {path for path, _, _ in edits if f"\n{path}\n```" not in prompt}:
            return "\n".join(f"READ: {path}" for path in sorted(unseen))
        self.done.add(agent)
        return "\n".join(
            f"{path}\n```\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n```"
            for path, old, new in edits
        )

    @property
    def reusable(self) -> int:
        return sum(
            max((shared(old, new) for old in self.prompts[:at]), default=0)
            for at, new in enumerate(self.prompts)
        )


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass

    def do_GET(self) -> None:
        self.send({"version": "0.24.0", "models": []})

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/api/chat":
            self.send({"capabilities": ["completion"], "model_info": {}})
            return
        message = {"role": "assistant", "content": self.server.script.answer(body)}
        self.send({"message": message, "done": True, "done_reason": "stop"})

    def send(self, value: object) -> None:
        data = json.dumps(value).encode() + b"\n"
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


def run(tree: Path, script: Script, server: ThreadingHTTPServer) -> str:
    """The verdict's status, and the number of rounds."""
    server.script = script
    variables = {"PYTHONPATH": str(tree / "bot"), "OLLAMA_HOST": f"127.0.0.1:{server.server_port}"}
    with tempfile.TemporaryDirectory() as scratch:
        files = {**PROJECT, **(CHANGELOG if script.keeps_a_changelog else {})}
        folder = rig.start_repository(Path(scratch), files)

        def crewgate(*arguments: str) -> str:
            environment = {**rig.ENVIRONMENT, **variables}
            command = [rig.CREWGATE, *arguments]
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
            if done.returncode == 2:
                sys.exit(done.stderr.decode())
            return done.stdout.decode()

        crewgate("init")
        (folder / "stories/US-1.md").write_text(f"{script.story.text}\n")
        rig.git(folder, "add", "-A")
        rig.git(folder, "commit", "-qm", "Adopt crewgate")
        verdict = json.loads(crewgate("run", "--story", "stories/US-1.md", "--format", "json"))
    undone = "" if script.done >= script.story.edits.keys() else ", not done"
    return f"{verdict['pmo_verdict']['status']}, round {verdict['dossier']['round']}{undone}"


def figures(scripts: list[Script]) -> list[object]:
    size = sum(len(prompt) for each in scripts for prompt in each.prompts)
    reusable = sum(each.reusable for each in scripts) / size
    calls = sum(len(each.prompts) for each in scripts)
    return [calls, f"{size // CHARACTERS_A_TOKEN:,}", f"{reusable:.0%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="COMMIT", help="also run this earlier commit")
    parser.add_argument("--changelog", action="store_true", help="the project keeps a changelog")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as earlier,
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        trees = {"this tree": ROOT}
        if options.against:
            archive = subprocess.check_output(["git", "archive", options.against], cwd=ROOT)
            subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)
            trees = {options.against: Path(earlier), **trees}

        def rows():
            for name, tree in trees.items():
                scripts = [Script(story, options.changelog) for story in STORIES]
                for script in scripts:
                    verdict = run(tree, script, server)
                    yield [name, script.story.name, *figures([script]), verdict]
                yield [name, "all", *figures(scripts), ""]

        for_each = ["crewgate", "story", "calls", "prompt tokens", "reusable prefix", "verdict"]
        rig.print_markdown(for_each, rows())
        server.shutdown()


if __name__ == "__main__":
    main()
