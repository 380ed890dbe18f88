"""The conversion, on a tiny made-up model."""

import json
import sys
from types import SimpleNamespace

import gguf
import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

from crewgate.base.errors import CrewgateError
from crewgate.llm.ollama.server import connect

NAME = "hf:Owner/SmolLM3-tiny"
CONFIG = {
    "architectures": ["SmolLM3ForCausalLM"],
    "num_hidden_layers": 1,
    "max_position_embeddings": 128,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_attention_heads": 8,
    "num_key_value_heads": 2,
    "rope_theta": 1e4,
    "rms_norm_eps": 1e-6,
    "vocab_size": 4,
    "bos_token_id": 3,
    "eos_token_id": 3,
}
TOKENIZER = {
    "model": {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": [["a", "b"]]},
    "added_tokens": [{"id": 3, "content": "<|im_end|>", "special": True}],
}


def numbered_rows(count):
    return np.arange(count).repeat(32).reshape(count, 32).astype(ml_dtypes.bfloat16)


@pytest.fixture
def hub(tmp_path, monkeypatch, ollama):
    """A model's repository; `downloaded` lists what was asked of it."""
    (tmp_path / "config.json").write_text(json.dumps(CONFIG))
    (tmp_path / "tokenizer.json").write_text(json.dumps(TOKENIZER))
    tensors = {
        "model.embed_tokens.weight": numbered_rows(4),
        "model.layers.0.self_attn.k_proj.weight": numbered_rows(8),
        "model.layers.0.self_attn.v_proj.weight": numbered_rows(8),
        "model.norm.weight": np.ones(32, ml_dtypes.bfloat16),
    }
    save_file(tensors, tmp_path / "model.safetensors")
    same, downloaded = {"file_size": 1, "will_download": True, "commit_hash": "a"}, []
    files = [SimpleNamespace(filename=path.name, **same) for path in tmp_path.iterdir()]

    def download(_, name, **__):
        downloaded.append(name)
        return tmp_path / name

    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: files)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    ollama.models = set()
    return SimpleNamespace(folder=tmp_path, downloaded=downloaded)


def fetch(ollama):
    with connect(ollama.host) as server:
        server.model(NAME)


def test_the_model_reaches_ollama_quantised_and_with_its_template(hub, ollama):
    fetch(ollama)
    [created], out = ollama.created, hub.folder / "out.gguf"
    out.write_bytes(ollama.blobs[created["files"]["model.gguf"]])
    reader = gguf.GGUFReader(out)
    tensors = {each.name: each for each in reader.tensors}

    def rows(name):
        return gguf.dequantize(tensors[name].data, tensors[name].tensor_type)[:, 0].round().tolist()

    assert {name: each.tensor_type.name for name, each in tensors.items()} == {
        "token_embd.weight": "Q8_0",
        "blk.0.attn_k.weight": "Q4_0",
        "blk.0.attn_v.weight": "Q4_0",
        "output_norm.weight": "F32",
    }
    assert rows("blk.0.attn_k.weight") == [0, 2, 1, 3, 4, 6, 5, 7]
    assert rows("blk.0.attn_v.weight") == list(range(8))
    assert reader.fields["tokenizer.ggml.tokens"].contents() == ["a", "b", "ab", "<|im_end|>"]
    assert (created["model"], "quantize" in created) == ("owner/smollm3-tiny:hf-q4_0", False)
    assert "</think>" in created["template"]
    assert created["parameters"] == {"stop": ["<|im_end|>"]}


def test_a_missing_library_is_named_before_the_weights_are_downloaded(hub, ollama, monkeypatch):
    monkeypatch.delitem(sys.modules, "crewgate.llm.ollama.smollm3", raising=False)
    monkeypatch.setitem(sys.modules, "gguf", None)
    with pytest.raises(CrewgateError, match=r"gguf is not installed.*`convert` extra"):
        fetch(ollama)
    assert sorted(hub.downloaded) == ["config.json", "tokenizer.json"]


@pytest.mark.parametrize("file", ["model.safetensors", "tokenizer.json"])
def test_a_damaged_file_creates_no_model(hub, ollama, file):
    (hub.folder / file).write_text("{}")
    with pytest.raises(CrewgateError, match="could not convert"):
        fetch(ollama)
    assert ollama.created == []


def test_a_newer_ollama_gets_smollm3_and_no_other_model_is_downloaded(hub, ollama, monkeypatch):
    monkeypatch.setattr("support.scripted_ollama.VERSION", "0.34.1")
    with connect(ollama.host) as server:
        server.model(NAME)
        hub.downloaded.clear()
        (hub.folder / "config.json").write_text('{"architectures": ["LlamaForCausalLM"]}')

        with pytest.raises(CrewgateError, match=r"hf\.co/OWNER/NAME"):
            server.model("hf:Owner/Other")

    assert (len(ollama.created), "model.safetensors" in hub.downloaded) == (1, False)
