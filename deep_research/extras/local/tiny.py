"""For --use local=tiny: SmolLM2, converted once from its publisher's weights."""

import json
import os
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the bfloat16 that the weights are stored in)
import numpy as np
from huggingface_hub import cached_assets_path, snapshot_download
from numpy.typing import NDArray
from safetensors.numpy import load_file

REPO = "HuggingFaceTB/SmolLM2-360M-Instruct"


def tiny_model() -> str:
    path = cached_assets_path("deep-research") / "SmolLM2-360M-Instruct-Q8_0.gguf"
    if not path.exists():
        unfinished = path.with_suffix(
            f".{os.getpid()}"
        )  # so that Ctrl-C leaves no half a model
        weights = snapshot_download(
            REPO, allow_patterns=["config.json", "token*", "*.safetensors"]
        )
        convert(Path(weights), unfinished)
        unfinished.replace(path)
    return str(path)


def interleave_rotary(weight: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """llama.cpp rotates neighbouring rows; the checkpoint, the halves of a head."""
    rows, columns = weight.shape
    return weight.reshape(heads, 2, -1, columns).swapaxes(1, 2).reshape(rows, columns)


def convert(folder: Path, out: Path) -> None:
    config, tokenizer, chat = (
        json.loads((folder / name).read_text(encoding="utf-8"))
        for name in ("config.json", "tokenizer.json", "tokenizer_config.json")
    )
    heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]

    writer = gguf.GGUFWriter(out, "llama")
    writer.add_name(REPO)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(kv_heads)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [
            gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL
            for t in tokens
        ]
    )
    writer.add_token_merges(
        [m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, stored in load_file(folder / "model.safetensors").items():
        weight = stored.astype(np.float32)
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weight = interleave_rotary(weight, heads if "q_proj" in name else kv_heads)
        target = names.get_name(name, try_suffixes=(".weight",)) or name
        if weight.ndim == 1:
            writer.add_tensor(target, weight)
        else:
            q8 = gguf.GGMLQuantizationType.Q8_0
            writer.add_tensor(target, gguf.quantize(weight, q8), raw_dtype=q8)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
