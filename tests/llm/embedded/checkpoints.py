"""A tiny llama with random weights, laid out as the hub's checkpoints are."""

import json
from urllib.request import Request, urlopen

import ml_dtypes
import numpy as np
from safetensors.numpy import save_file

from summarizer.llm.embedded.convert import FILES, WEIGHTS, convert

WIDTH, HEADS, KV_HEADS, THETA = 64, 4, 2, 500.0
HEAD = WIDTH // HEADS
SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
MERGES = ["Ġ t", "h e", "Ġt he", "Ġ Ġ", "ĠĠ ĠĠ", "e r", "er r", "o r", "err or", "Ã ©", "Ċ Ċ"]
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}: {{ m.content }}<|im_end|>{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>tiny:{% endif %}"
)
BYTES = [chr(code) for code in (*range(33, 127), *range(161, 173), *range(174, 324))]
TOKENS = [*SPECIAL, *BYTES, *(merge.replace(" ", "") for merge in MERGES)]


def random_weights():
    shapes = {
        "embed_tokens": (len(TOKENS), WIDTH),
        "norm": (WIDTH,),
        "layers.0.input_layernorm": (WIDTH,),
        "layers.0.post_attention_layernorm": (WIDTH,),
        "layers.0.self_attn.q_proj": (WIDTH, WIDTH),
        "layers.0.self_attn.k_proj": (KV_HEADS * HEAD, WIDTH),
        "layers.0.self_attn.v_proj": (KV_HEADS * HEAD, WIDTH),
        "layers.0.self_attn.o_proj": (WIDTH, WIDTH),
        "layers.0.mlp.gate_proj": (2 * WIDTH, WIDTH),
        "layers.0.mlp.up_proj": (2 * WIDTH, WIDTH),
        "layers.0.mlp.down_proj": (WIDTH, 2 * WIDTH),
    }
    random = np.random.default_rng(0)
    return {
        name: random.normal(len(shape) == 1, 0.15, shape).astype(ml_dtypes.bfloat16)
        for name, shape in shapes.items()
    }


def write_checkpoint(folder):
    folder.mkdir(parents=True)
    documents = {
        "config.json": {
            "vocab_size": len(TOKENS),
            "max_position_embeddings": 1024,
            "hidden_size": WIDTH,
            "intermediate_size": 2 * WIDTH,
            "num_hidden_layers": 1,
            "num_attention_heads": HEADS,
            "num_key_value_heads": KV_HEADS,
            "rms_norm_eps": 1e-5,
            "rope_theta": THETA,
            "bos_token_id": 1,
            "eos_token_id": 2,
        },
        "tokenizer.json": {
            "added_tokens": [
                {"id": number, "content": text, "special": True}
                for number, text in enumerate(SPECIAL)
            ],
            "model": {"vocab": {text: n for n, text in enumerate(TOKENS)}, "merges": MERGES},
        },
        "tokenizer_config.json": {"chat_template": TEMPLATE},
    }
    for name, document in documents.items():
        (folder / name).write_text(json.dumps(document))
    weights = {f"model.{name}.weight": tensor for name, tensor in random_weights().items()}
    save_file(weights, folder / WEIGHTS)
    return {name: folder / name for name in FILES}


def write_model(folder, quantisation="Q8_0"):
    path = folder / "tiny.gguf"
    convert(write_checkpoint(folder / "checkpoint"), path, name="tiny", quantisation=quantisation)
    return path


def call(base_url, route, body=None):
    data = None if body is None else json.dumps(body).encode()
    with urlopen(Request(base_url.removesuffix("/v1") + route, data), timeout=60) as response:
        return json.load(response)
