"""Converts a SmolLM2 checkpoint to GGUF a tensor at a time, without PyTorch."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 - Importing it teaches numpy the bfloat16 of the checkpoints.
import numpy as np
from gguf import GGMLQuantizationType as Quantisation
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track
from safetensors import SafetensorError, safe_open

WEIGHTS = "model.safetensors"
FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", WEIGHTS)
ROWS_AT_ONCE = 256
# The embedding doubles as the output layer, where four bits cost the most quality.
PRECISE_TENSORS = ("token_embd.weight", "output.weight")


def convert(files: Mapping[str, Path], target: Path, *, name: str, quantisation: str) -> None:
    """`files` holds a path for each of FILES. Raises ValueError if one of them is damaged."""
    config, tokenizer, tokenizer_config = (json.loads(files[f].read_bytes()) for f in FILES[:3])
    writer = gguf.GGUFWriter(target, "llama")
    try:
        writer.add_name(name)
        writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantisation}"])
        writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
        _add_architecture(writer, config)
        _add_tokenizer(writer, config, tokenizer)
        writer.add_chat_template(tokenizer_config["chat_template"])
        _write_tensors(writer, files[WEIGHTS], config, Quantisation[quantisation])
    except (SafetensorError, KeyError) as error:
        raise ValueError(str(error)) from error
    finally:
        writer.close()


def _add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _add_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]
) -> None:
    added = tokenizer["added_tokens"]
    tokens = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    tokens |= {token["id"]: token["content"] for token in added}
    special = {token["id"] for token in added if token["special"]}
    numbers = range(config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([tokens[number] for number in numbers])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if n in special else gguf.TokenType.NORMAL for n in numbers]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)  # The chat template opens with it.


def _write_tensors(
    writer: gguf.GGUFWriter, weights: Path, config: dict[str, Any], quantisation: Quantisation
) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    kinds = {}
    with safe_open(weights, framework="numpy") as checkpoint:
        for source in checkpoint.keys():  # noqa: SIM118 - It is no mapping.
            name = names[source.removesuffix(".weight")] + ".weight"
            shape = checkpoint.get_slice(source).get_shape()
            kind = Quantisation.Q8_0 if name in PRECISE_TENSORS else quantisation
            kinds[source] = kind = kind if len(shape) > 1 else Quantisation.F32
            size = int(np.prod(gguf.quant_shape_to_byte_shape(shape, kind)))
            writer.add_tensor_info(name, shape, np.dtype(np.float32), size, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()

    console = Console(stderr=True)
    for source, kind in track(
        kinds.items(),
        "Converting",
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ):
        # Opened anew each time, or every page read so far would stay mapped.
        with safe_open(weights, framework="numpy") as checkpoint:
            tensor = checkpoint.get_tensor(source)
        if source.endswith("q_proj.weight"):
            tensor = _interleave(tensor, config["num_attention_heads"])
        elif source.endswith("k_proj.weight"):
            tensor = _interleave(tensor, config["num_key_value_heads"])
        writer.write_tensor_data(_quantise(tensor, kind))


def _interleave(tensor: NDArray[Any], heads: int) -> NDArray[Any]:
    """Checkpoints rotate row i of a head with row i + half; llama.cpp rotates neighbours."""
    return tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)


def _quantise(tensor: NDArray[Any], kind: Quantisation) -> NDArray[Any]:
    parts = (tensor[row : row + ROWS_AT_ONCE] for row in range(0, len(tensor), ROWS_AT_ONCE))
    return np.concatenate([gguf.quantize(part.astype(np.float32), kind) for part in parts])
