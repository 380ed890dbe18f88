"""A real embedding model, all-MiniLM-L6-v2 in ONNX, downloaded on first use."""

from functools import cache

from support.outside import CACHE, unavailable

REPOSITORY = "Xenova/all-MiniLM-L6-v2"


@cache
def _loaded():
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    try:
        model, tokenizer = (
            hf_hub_download(REPOSITORY, name, cache_dir=CACHE / "minilm")
            for name in ("onnx/model.onnx", "tokenizer.json")
        )
    except Exception as error:  # the hub's errors have no common base class
        unavailable(f"{REPOSITORY} cannot be had: {error}")
    return onnxruntime.InferenceSession(model), Tokenizer.from_file(tokenizer).compile()


def load_minilm():
    """A function from a text to the mean of its tokens' vectors."""
    session, tokenizer = _loaded()

    def embed(text):
        tokens = tokenizer.encode(text)
        ids = [each for each, kept in zip(tokens.ids, tokens.attention_mask, strict=True) if kept]
        inputs = {"input_ids": ids, "attention_mask": [1] * len(ids)}
        inputs["token_type_ids"] = [0] * len(ids)
        [states] = session.run(["last_hidden_state"], {k: [v] for k, v in inputs.items()})
        return states[0].mean(axis=0).tolist()

    return embed
