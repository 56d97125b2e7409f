import gguf
import numpy as np
import pytest

from summarizer.llm.embedded import serve
from summarizer.llm.embedded.convert import FILES, convert
from tests.llm.embedded import checkpoints
from tests.llm.embedded.checkpoints import HEAD, HEADS, KV_HEADS, THETA, call, write_model


def reference_logprobs(tokens):
    """The next token's odds, worked out in the checkpoint's own layout."""
    w = {
        name.rpartition(".")[2]: tensor.astype(np.float32)
        for name, tensor in checkpoints.random_weights().items()
    }

    def norm(x, name):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * w[name]

    def heads(x, name):
        split = (x @ w[name].T).reshape(len(tokens), -1, HEAD).swapaxes(0, 1)
        return split if name == "q_proj" else split.repeat(HEADS // KV_HEADS, axis=0)

    def rotate(x):
        angle = np.outer(np.arange(len(tokens)), THETA ** (-np.arange(0, HEAD, 2) / HEAD))
        first, second = np.split(x, 2, axis=-1)
        turned = (first + 1j * second) * np.exp(1j * angle)
        return np.concatenate([turned.real, turned.imag], axis=-1)

    x = w["embed_tokens"][tokens]
    h = norm(x, "input_layernorm")
    query, keys = rotate(heads(h, "q_proj"))[:, -1], rotate(heads(h, "k_proj"))
    odds = np.exp(np.einsum("hd,htd->ht", query, keys) / np.sqrt(HEAD))
    attended = np.einsum("ht,htd->hd", odds / odds.sum(-1, keepdims=True), heads(h, "v_proj"))
    x = x[-1] + w["o_proj"] @ attended.ravel()
    h = norm(x, "post_attention_layernorm")
    gate = w["gate_proj"] @ h
    x = x + w["down_proj"] @ (gate / (1 + np.exp(-gate)) * (w["up_proj"] @ h))
    logits = w["embed_tokens"] @ norm(x, "norm")
    return logits - np.log(np.exp(logits).sum())


def test_the_converted_model_predicts_what_the_checkpoint_does(tmp_path):
    prompt = [40, 7, 200, 91, 15, 66, 120, 33]
    with serve(write_model(tmp_path), slots=1, context=256) as url:
        reply = call(
            url,
            "/completion",
            {"prompt": prompt, "n_predict": 1, "n_probs": 30, "grammar": 'root ::= "a"'},
        )
    served = {
        guess["id"]: guess["logprob"]
        for guess in reply["completion_probabilities"][0]["top_logprobs"]
    }
    assert len(served) == 30
    assert list(served.values()) == pytest.approx(reference_logprobs(prompt)[list(served)], abs=0.1)


def test_four_bit_models_keep_the_embedding_and_the_norms_precise(tmp_path):
    tensors = gguf.GGUFReader(write_model(tmp_path, "Q4_0")).tensors
    kinds = {tensor.name: tensor.tensor_type.name for tensor in tensors}
    assert kinds["token_embd.weight"] == "Q8_0"
    assert kinds["output_norm.weight"] == "F32"
    assert kinds["blk.0.attn_q.weight"] == kinds["blk.0.ffn_down.weight"] == "Q4_0"


@pytest.mark.parametrize("name", FILES)
def test_a_cut_off_file_is_refused(tmp_path, name):
    files = checkpoints.write_checkpoint(tmp_path / "checkpoint")
    files[name].write_bytes(files[name].read_bytes()[:-20])
    with pytest.raises(ValueError):
        convert(files, tmp_path / "out.gguf", name="tiny", quantisation="Q8_0")
