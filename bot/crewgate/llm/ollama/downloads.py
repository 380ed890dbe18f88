"""Fetches a missing model: by pull, or by import from Hugging Face."""

import re
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import ollama

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line

OnDownload = Callable[[str, int, int], None]  # label, done, total

HUB_PREFIX = "hf:"
_HUB_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_HUB_FILES = [
    "*.json",
    "merges.txt",
    "tokenizer.model",
    "chat_template.jinja",
    "model*.safetensors",
]
_TEMPLATES = ("chat_template.jinja", "tokenizer_config.json")
_NO_CONVERTER_SINCE = (0, 34)
_CHATML_STOP = "<|im_end|>"
_NO_THINKING = "<think>\n\n</think>\n"  # an empty thinking block makes the model answer at once


def server_tag(name: str) -> str:
    """The name under which Ollama keeps a model."""
    if not name.startswith(HUB_PREFIX):
        if not re.fullmatch(r"\w[\w./:@-]*", name, re.ASCII):
            raise CrewgateError(
                f"'{one_line(name, 80)}' is no model name; give an Ollama name such as "
                "qwen2.5-coder:7b, hf:OWNER/NAME or openai:NAME"
            )
        return name
    repository = name.removeprefix(HUB_PREFIX)
    if not _HUB_REPOSITORY.fullmatch(repository):
        raise CrewgateError(f"write the model '{one_line(name, 80)}' as hf:OWNER/NAME")
    return f"{repository.lower()}:hf-{_quantisation(name)}"


def fetch(client: ollama.Client, version: str, name: str, on_download: OnDownload) -> None:
    if name.startswith(HUB_PREFIX):
        _import(client, version, name, on_download)
        return
    try:
        for step in client.pull(name, stream=True):
            if step.total:
                on_download(name, step.completed or 0, step.total)
    except ollama.ResponseError as error:
        raise CrewgateError(
            f"Ollama could not pull the model {name}: {one_line(str(error.error), 300)}; "
            "check the name and the network, or choose another with --model"
        ) from None


def _quantisation(name: str) -> str:
    """At four bits, SmolLM3 takes under 2 GB and is fast enough on a CPU."""
    return "q4_0" if "smollm3" in name.lower() else "q8_0"


def _import(client: ollama.Client, version: str, name: str, on_download: OnDownload) -> None:
    repository = name.removeprefix(HUB_PREFIX)
    # The small files come first: a missing converter should not cost a download of gigabytes.
    files = _download(repository, on_download, with_weights=False)
    if not _holds(files.get("config.json"), '"SmolLM3ForCausalLM"'):
        if tuple(map(int, re.findall(r"\d+", version)[:2])) >= _NO_CONVERTER_SINCE:
            raise CrewgateError(
                f"Ollama {version} no longer converts {name} to GGUF: name a repository that "
                "holds GGUF files, as --model hf.co/OWNER/NAME, or a model of Ollama's own"
            )
        is_chatml = any(_holds(files.get(each), "<|im_start|>assistant") for each in _TEMPLATES)
        settings = {"quantize": _quantisation(name), **(_chatml() if is_chatml else {})}
        _create(client, name, _download(repository, on_download), settings, on_download)
        return
    try:
        from crewgate.llm.ollama.smollm3 import convert  # needs the extra `convert`
    except ImportError as error:
        raise CrewgateError(
            f"{name} must be converted for Ollama, and {error.name} is not installed: "
            "install crewgate with its `convert` extra"
        ) from None
    files = _download(repository, on_download)
    with tempfile.TemporaryDirectory(prefix="crewgate-") as folder:
        out = Path(folder) / "model.gguf"
        convert(files, out, _quantisation(name), partial(on_download, f"{name} (conversion)"))
        _create(client, name, {out.name: out}, _chatml(_NO_THINKING), on_download)


def _holds(file: Path | None, text: str) -> bool:
    return file is not None and text.encode() in file.read_bytes()


def _chatml(opening: str = "") -> dict[str, Any]:
    return {"template": _chatml_template(opening), "parameters": {"stop": [_CHATML_STOP]}}


def _create(
    client: ollama.Client,
    name: str,
    files: Mapping[str, Path],
    settings: Mapping[str, Any],
    on_download: OnDownload,
) -> None:
    label, steps = f"{name} (import)", len(files) + 1
    blobs: dict[str, str] = {}
    for file, path in files.items():
        on_download(label, len(blobs), steps)
        blobs[file] = client.create_blob(path)
    for _ in client.create(server_tag(name), files=blobs, stream=True, **settings):
        on_download(label, len(blobs), steps)
    on_download(label, steps, steps)


def _download(
    repository: str, on_download: OnDownload, with_weights: bool = True
) -> dict[str, Path]:
    import huggingface_hub as hub  # slow to import, and only for a model that is missing
    from huggingface_hub.utils.tqdm import tqdm

    label = HUB_PREFIX + repository
    done = total = 0

    class Progress(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{**options, "disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            nonlocal done
            done += int(n or 0)
            if total:
                on_download(label, min(done, total), total)

    try:
        files = hub.snapshot_download(
            repository,
            allow_patterns=_HUB_FILES,
            ignore_patterns=["*/*"],
            dry_run=True,
            tqdm_class=Progress,
        )
        if not any(file.filename.endswith(".safetensors") for file in files):
            raise CrewgateError(
                f"{label} has no safetensors weights; for GGUF use --model hf.co/{repository}"
            )
        files = [f for f in files if with_weights or not f.filename.endswith(".safetensors")]
        done, total = 0, sum(file.file_size or 0 for file in files if file.will_download)
        return {
            file.filename: Path(
                hub.hf_hub_download(
                    repository, file.filename, revision=file.commit_hash, tqdm_class=Progress
                )
            )
            for file in files
        }
    except CrewgateError:
        raise
    except Exception as error:  # the hub's errors share no base, and its HTTP library varies
        raise CrewgateError(
            f"could not download {label}: {one_line(str(error), 300)}; check the name, the "
            "network and the disk, or choose another model with --model"
        ) from None


def _chatml_template(opening: str = "") -> str:
    """`opening` starts each reply. A last message of the assistant's stays open, to be continued.

    Ollama's own ChatML template closes it.
    """
    assistant = "<|im_start|>assistant\n" + opening
    return (
        "{{ range $i, $_ := .Messages }}{{ $last := eq (len (slice $.Messages $i)) 1 }}"
        '{{ if eq .Role "assistant" }}'
        + assistant
        + "{{ .Content }}{{ if not $last }}<|im_end|>\n{{ end }}"
        '{{ else }}<|im_start|>{{ if eq .Role "system" }}system{{ else }}user{{ end }}\n'
        "{{ .Content }}<|im_end|>\n{{ if $last }}" + assistant + "{{ end }}{{ end }}{{ end }}"
    )
