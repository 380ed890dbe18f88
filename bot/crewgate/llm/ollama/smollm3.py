"""Writes SmolLM3's safetensors as a quantised GGUF file: Ollama runs it, but cannot import it."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from gguf import GGMLQuantizationType as Kind
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line

_Weights = NDArray[np.float32]
_EMBEDDINGS = ("token_embd.weight", "output.weight")


def convert(
    files: Mapping[str, Path], out: Path, quantisation: str, on_step: Callable[[int, int], None]
) -> None:
    """`files` are those of the model's repository, by name. `quantisation` is q4_0 or q8_0."""
    writer = gguf.GGUFWriter(out, "smollm3", use_temp_file=True)
    try:
        config = json.loads(files["config.json"].read_bytes())
        _add_shape(writer, config)
        writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantisation.upper()}"])
        writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
        _add_vocabulary(writer, json.loads(files["tokenizer.json"].read_bytes()), config)
        shards = [files[name] for name in sorted(files) if name.endswith(".safetensors")]
        _add_tensors(writer, shards, config, Kind[quantisation.upper()], on_step)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    except (OSError, KeyError, TypeError, ValueError, SafetensorError, gguf.QuantError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise CrewgateError(f"could not convert the model: {one_line(cause, 300)}") from None
    finally:
        writer.close()
        if writer.temp_file:
            writer.temp_file.close()


def _add_shape(writer: gguf.GGUFWriter, config: Mapping[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def _add_vocabulary(
    writer: gguf.GGUFWriter, tokenizer: Mapping[str, Any], config: Mapping[str, Any]
) -> None:
    texts = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    kinds = dict.fromkeys(texts, gguf.TokenType.NORMAL)
    for token in tokenizer["added_tokens"]:
        texts[token["id"]] = token["content"]
        kinds[token["id"]] = gguf.TokenType["CONTROL" if token["special"] else "USER_DEFINED"]
    numbers, merges = range(config["vocab_size"]), tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe")
    writer.add_token_list([texts[number] for number in numbers])
    writer.add_token_types([kinds[number] for number in numbers])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _add_tensors(
    writer: gguf.GGUFWriter,
    shards: list[Path],
    config: Mapping[str, Any],
    kind: Kind,
    on_step: Callable[[int, int], None],
) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"])
    tensors = [(shard, name) for shard in shards for name in _names_in(shard)]
    for done, (shard, name) in enumerate(tensors):
        on_step(done, len(tensors))
        if (renamed := names.get_name(name, try_suffixes=(".weight",))) is None:
            raise ValueError(f"SmolLM3 has no tensor {name}")
        with safe_open(shard, "np") as opened:
            weights = opened.get_tensor(name).astype(np.float32)
        if name.endswith("q_proj.weight"):
            weights = _interleaved(weights, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            weights = _interleaved(weights, config["num_key_value_heads"])
        # The embedding also scores the next token, where four bits lose too much.
        stored = Kind.F32 if weights.ndim == 1 else Kind.Q8_0 if renamed in _EMBEDDINGS else kind
        writer.add_tensor(renamed, gguf.quantize(weights, stored), raw_dtype=stored)
    on_step(len(tensors), len(tensors))


def _names_in(shard: Path) -> list[str]:
    with safe_open(shard, "np") as opened:
        return list(opened.keys())


def _interleaved(weights: _Weights, heads: int) -> _Weights:
    """GGUF keeps each head's rotary pairs side by side; safetensors keeps them in two halves."""
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)
