import base64
import hashlib
import pickle
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import gguf
import pytest

from summarizer.llm import tokens
from summarizer.llm.embedded import serve
from tests.llm.embedded.checkpoints import call, write_model

PIECES = [*(bytes([byte]) for byte in range(256)), b"er", b"err", b"or", b"error"]
RANKS = b"".join(b"%s %d\n" % (base64.b64encode(piece), n) for n, piece in enumerate(PIECES))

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


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        fault = self.server.fault
        if fault == "stall":
            self.server.closing.wait(30)
        elif fault == "garbage":
            self.wfile.write(b"not HTTP\r\n")
        else:
            self.send_response(503 if fault == "refusal" else 200)
            self.end_headers()
            self.wfile.write(RANKS[:-9] if fault == "cut" else RANKS)

    def log_message(self, *_):
        pass


def as_a_new_process():
    tokens._load_openai.cache_clear()


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.requests, server.fault, server.closing = 0, None, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/{{}}"
        monkeypatch.setattr(tokens, "OPENAI_URL", server.url)
        monkeypatch.setitem(tokens.OPENAI_SHA256, "o200k_base", hashlib.sha256(RANKS).hexdigest())
        monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "tiktoken"))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        as_a_new_process()
        yield server
        as_a_new_process()
        server.closing.set()
        server.shutdown()


@pytest.fixture(params=["estimate", "openai", "gguf"])
def vocabulary(request, tmp_path, publisher):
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


def test_openais_vocabulary_is_downloaded_once_on_first_use(publisher):
    vocabulary = tokens.for_openai("gpt-5")
    assert publisher.requests == 0
    assert vocabulary.count("error") == 1
    as_a_new_process()
    assert vocabulary.description == "tiktoken's o200k_base"
    assert publisher.requests == 1


def test_an_unknown_model_gets_the_newest_vocabulary_and_says_so(publisher):
    assert tokens.for_openai("next").description == "tiktoken's o200k_base (assumed for next)"


def test_the_cache_is_shared_with_tiktoken_and_mended_when_damaged(publisher, tmp_path):
    from tiktoken.load import read_file_cached

    read_file_cached(publisher.url.format("o200k_base"))
    (file,) = (tmp_path / "tiktoken").iterdir()
    assert (tokens.for_openai("gpt-5").count("error"), publisher.requests) == (1, 1)
    file.write_bytes(RANKS[:50])
    as_a_new_process()
    assert (tokens.for_openai("gpt-5").count("error"), publisher.requests) == (1, 2)


@pytest.mark.parametrize("fault", ["stall", "refusal", "cut", "garbage"])
def test_a_failed_download_is_stated_and_not_repeated_until_later(publisher, monkeypatch, fault):
    publisher.fault = fault
    vocabulary = tokens.for_openai("gpt-5")
    with monkeypatch.context() as patch:
        patch.setattr(tokens, "STALL_SECONDS", 0.5)
        assert vocabulary.count("the error") == tokens.estimate().count("the error")
    as_a_new_process()
    assert "estimate" in vocabulary.description and "downloaded" in vocabulary.description
    assert publisher.requests == 1

    publisher.fault = None
    monkeypatch.setattr(tokens, "RETRY_SECONDS", 0)
    as_a_new_process()
    assert vocabulary.description == "tiktoken's o200k_base"
