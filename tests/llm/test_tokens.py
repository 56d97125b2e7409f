import pickle
import threading

import gguf
import pytest
import tiktoken

from summarizer.llm import tokens
from summarizer.llm.embedded import serve
from tests.llm.embedded.checkpoints import call, write_model

PIECES = [*(bytes([byte]) for byte in range(256)), b"er", b"err", b"or", b"error"]

# Each text with its counts in o200k_base and cl100k_base.
SAMPLES = {
    "prose": (
        "The run stops after a few epochs because the loss keeps the whole graph alive. "
        "Add the number instead of the tensor, and the memory stays flat.",
        30, 30,
    ),
    "code": ("for i, (x, y) in enumerate(loader):\n    loss = f(net(x.cuda()), y)\n", 22, 22),
    "log": ("[rank3] 2026-03-14 09:26:53,589 E0314 alloc.cc:412] 0x7f3a9c000000 20.00 MiB", 44, 44),
    "Chinese": ("训练几个周期以后显存不足，请问应该怎么解决？", 13, 27),
    "Korean": ("몇 에포크 후에 메모리가 부족합니다.", 12, 20),
    "Russian": ("После нескольких эпох заканчивается память.", 7, 22),
}  # fmt: skip


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    """The names that tiktoken is asked for. It gives a tiny vocabulary for each."""
    names = []

    def get_encoding(name):
        names.append(name)
        ranks = {piece: rank for rank, piece in enumerate(PIECES)}
        return tiktoken.Encoding(name, pat_str=r"\w+|\W", mergeable_ranks=ranks, special_tokens={})

    monkeypatch.setattr(tiktoken, "get_encoding", get_encoding)
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "tiktoken"))
    tokens._load_openai.cache_clear()
    yield names
    tokens._load_openai.cache_clear()


@pytest.fixture(params=["estimate", "openai", "gguf"])
def vocabulary(request, tmp_path, downloads):
    if request.param == "gguf":
        return tokens.from_gguf(write_model(tmp_path))
    return tokens.for_openai("gpt-5") if request.param == "openai" else tokens.estimate()


def test_awkward_text_is_just_text(vocabulary):
    assert vocabulary.count("") == 0
    assert vocabulary.count("<|endoftext|>") > 1
    assert vocabulary.count("a \ud83d b") > 2
    assert vocabulary.count(" " * 1_000_000) > 10_000


def test_a_used_vocabulary_travels_light(vocabulary):
    count = vocabulary.count("the error")
    packed = pickle.dumps(vocabulary)
    assert len(packed) < 500
    assert pickle.loads(packed).count("the error") == count


@pytest.mark.parametrize("name", SAMPLES)
def test_the_estimate_is_not_under_real_counts(name):
    text, *counts = SAMPLES[name]
    assert tokens.estimate().count(text) >= max(counts)


def test_the_estimate_wastes_little_on_english():
    text, *counts = SAMPLES["prose"]
    assert tokens.estimate().count(text) <= 1.35 * min(counts)


def test_a_models_counts_equal_those_of_llama_cpp(tmp_path):
    path = write_model(tmp_path)
    texts = [text for text, *_ in SAMPLES.values()]
    texts += ["the error, the café's", "a     12    b\n\n3\n\nc  ", "🙂\u00a0\u00ad\x7f\t"]
    with serve(path, slots=1, context=256) as url:
        expected = [len(call(url, "/tokenize", {"content": text})["tokens"]) for text in texts]
    assert [tokens.from_gguf(path).count(text) for text in texts] == expected


def test_another_kind_of_tokenizer_is_estimated(tmp_path):
    writer = gguf.GGUFWriter(tmp_path / "other.gguf", "llama")
    writer.add_tokenizer_model("llama")
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    vocabulary = tokens.from_gguf(tmp_path / "other.gguf")
    assert "estimate" in vocabulary.description
    assert vocabulary.count("the error") == tokens.estimate().count("the error")


def test_a_model_is_estimated_only_until_it_is_downloaded(tmp_path):
    vocabulary = tokens.from_gguf(tmp_path / "tiny.gguf")
    assert "estimate" in vocabulary.description
    write_model(tmp_path)
    assert vocabulary.description == "the model's own vocabulary"


def test_openais_vocabulary_is_loaded_once_on_first_use(downloads):
    vocabulary = tokens.for_openai("gpt-5")
    assert downloads == []
    assert vocabulary.count("error") == 1
    assert vocabulary.description == "tiktoken's o200k_base"
    assert downloads == ["o200k_base"]


def test_an_unknown_model_gets_the_newest_vocabulary_and_says_so(downloads):
    assert tokens.for_openai("next").description == "tiktoken's o200k_base (assumed for next)"


def test_a_vocabulary_that_tiktoken_has_stored_is_known_to_be_on_disk(downloads, monkeypatch):
    from tiktoken import load

    assert not tokens.is_on_disk("gpt-5")
    monkeypatch.setattr(load, "read_file", lambda url: b"ranks")
    load.read_file_cached(tokens.OPENAI_URL.format("o200k_base"))
    assert (tokens.is_on_disk("gpt-5"), tokens.is_on_disk("gpt-4")) == (True, False)


@pytest.mark.parametrize("fault", [ConnectionError("refused"), ValueError("Hash mismatch")])
def test_a_failed_download_gives_the_estimate_and_says_so(downloads, monkeypatch, fault):
    def fail(name):
        raise fault

    monkeypatch.setattr(tiktoken, "get_encoding", fail)
    vocabulary = tokens.for_openai("gpt-5")
    assert vocabulary.count("the error") == tokens.estimate().count("the error")
    assert "estimate" in vocabulary.description and "downloaded" in vocabulary.description


def test_a_download_that_hangs_is_abandoned(downloads, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(tokens, "DOWNLOAD_SECONDS", 0.05)
    monkeypatch.setattr(tiktoken, "get_encoding", lambda name: released.wait(60))
    assert "could not be downloaded" in tokens.for_openai("gpt-5").description
    released.set()
