"""Counts tokens: with tiktoken where the model's vocabulary can be had, by estimate elsewhere."""

from __future__ import annotations

import base64
import hashlib
import math
import os
import string
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from summarizer.errors import UsageError
from summarizer.llm.embedded.header import read_header

if TYPE_CHECKING:
    from tiktoken import Encoding

ESTIMATE = "a cautious estimate"
SLICE = 20_000  # Characters encoded at once: tiktoken panics on a very long run of spaces.

OPENAI_URL = "https://openaipublic.blob.core.windows.net/encodings/{}.tiktoken"
OPENAI_SHA256 = {
    "o200k_base": "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
    "cl100k_base": "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
}
NEWEST_ENCODING = "o200k_base"
STALL_SECONDS = 10.0
DOWNLOAD_SECONDS = 60.0
RETRY_SECONDS = 3600.0  # How long a failed download is remembered, by every process.

# How each family cuts text into words before merging, by tiktoken's or llama.cpp's name for it.
_SUFFIX = "'s|'t|'re|'ve|'m|'ll|'d"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_SIGNS = r" ?[^\s\p{L}\p{N}]+"
_BLANKS = r"\s+(?!\S)|\s+"
_WORDS = rf"(?i:{_SUFFIX})|{_LEAD}\p{{L}}+"
_CASED_WORDS = rf"{_LEAD}(?:{_UPPER}*{_LOWER}+|{_UPPER}+{_LOWER}*)(?i:{_SUFFIX})?"
_CL100K = rf"{_WORDS}|\p{{N}}{{1,3}}|{_SIGNS}[\r\n]*|\s*[\r\n]+|{_BLANKS}"
_O200K = rf"{_CASED_WORDS}|\p{{N}}{{1,3}}|{_SIGNS}[\r\n/]*|\s*[\r\n]+|{_BLANKS}"
SPLITS = {
    "cl100k_base": _CL100K,
    "llama-bpe": _CL100K,
    "o200k_base": _O200K,
    "gpt-4o": _O200K,
    "gpt-2": rf"{_SUFFIX}| ?\p{{L}}+| ?\p{{N}}+|{_SIGNS}|{_BLANKS}",
    "qwen2": rf"{_WORDS}|\p{{N}}|{_SIGNS}[\r\n]*|\s*[\r\n]+|{_BLANKS}",
    "smollm": rf"{_SUFFIX}| ?\p{{L}}+|\p{{N}}|{_SIGNS}|\s+(?=\p{{N}})|{_BLANKS}",
}


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """Names a vocabulary. Each process loads it once, on first use."""

    kind: Literal["estimate", "openai", "gguf"]
    source: str = ""

    def count(self, text: str) -> int:
        encoding = self._load().encoding
        if encoding is None:
            return _estimated_count(text)
        slices = (text[start : start + SLICE] for start in range(0, len(text), SLICE))
        return sum(len(encoding.encode_ordinary(part)) for part in slices)

    @property
    def description(self) -> str:
        """Completes "Tokens are counted with ..."."""
        return self._load().description

    def _load(self) -> _Loaded:
        if self.kind == "openai":
            return _load_openai(self.source)
        if self.kind == "gguf":
            try:
                return _load_gguf(self.source)
            except FileNotFoundError:  # Not remembered: the model may be downloaded later.
                return _Loaded(None, f"{ESTIMATE} (the model is not downloaded yet)")
        return _Loaded(None, ESTIMATE)


@dataclass(frozen=True, slots=True)
class _Loaded:
    encoding: Encoding | None
    description: str


def estimate() -> Vocabulary:
    return Vocabulary("estimate")


def for_openai(model: str) -> Vocabulary:
    """Only for OpenAI's own endpoint, because the first use downloads the vocabulary."""
    return Vocabulary("openai", model)


def from_gguf(path: Path) -> Vocabulary:
    return Vocabulary("gguf", str(path.absolute()))


def _byte_classes() -> bytes:
    classes = bytearray(b"." * 0x80 + b"c" * 0x40 + b"2" * 0x20 + b"3" * 0x10 + b"4" * 0x10)
    members = {
        "a": string.ascii_lowercase,
        "A": string.ascii_uppercase,
        "0": string.digits,
        " ": " ",
        "\n": "\r\n\t",
    }
    for name, characters in members.items():
        for character in characters:
            classes[ord(character)] = ord(name)
    return bytes(classes)


_BYTE_CLASSES = _byte_classes()
# Tokens charged for each run of byte classes: "a" and "A" are letters, "." is any other sign, and
# "2" to "4" start a character of that many bytes. Digits cost most in the vocabularies of small
# models, which never merge them.
_CHARGES = {
    b"a": 0.2, b"A": 0.6, b"0": 1.0, b".": 0.9, b"\n": 1.0, b" a": 0.3, b" 0": 1.0, b"0a": 1.0,
    b".a": 0.5, b"aA": 1.0, b"a" * 10: 1.0, b"    ": 0.4, b"2": 1.0, b"3": 1.8, b"4": 3.0,
}  # fmt: skip


def _estimated_count(text: str) -> int:
    classes = text.encode(errors="surrogatepass").translate(_BYTE_CLASSES)
    charge = sum(classes.count(run) * tokens for run, tokens in _CHARGES.items())
    return max(math.ceil(charge), 1) if text else 0


def _encoding(split: str, ranks: dict[bytes, int]) -> Encoding:
    from tiktoken import Encoding

    return Encoding(split, pat_str=SPLITS[split], mergeable_ranks=ranks, special_tokens={})


@cache
def _load_gguf(path: str) -> _Loaded:
    try:
        header = read_header(Path(path))
    except UsageError:
        return _Loaded(None, f"{ESTIMATE} (the model's vocabulary cannot be read)")
    split = header.get("tokenizer.ggml.pre")
    merges = header.get("tokenizer.ggml.merges")
    if header.get("tokenizer.ggml.model") != "gpt2" or split not in SPLITS or not merges:
        return _Loaded(None, f"{ESTIMATE} (tiktoken cannot follow this model's tokenizer)")

    # Byte-level vocabularies spell the bytes that do not print as the characters from U+0100 on.
    unprintable = [byte for byte in range(256) if byte == 0x20 or not chr(byte).isprintable()]
    spelling = {0x100 + place: byte for place, byte in enumerate(unprintable)}
    ranks = {bytes([byte]): byte for byte in range(256)}
    for merge in merges:
        token = merge.replace(" ", "").translate(spelling).encode("latin-1", errors="replace")
        ranks.setdefault(token, len(ranks))
    return _Loaded(_encoding(split, ranks), "the model's own vocabulary")


@cache
def _load_openai(model: str) -> _Loaded:
    known = _known_encoding(model)
    name, note = (known, "") if known else (NEWEST_ENCODING, f" (assumed for {model})")
    try:
        lines = _openai_file(name).splitlines()
    except OSError:
        return _Loaded(None, f"{ESTIMATE} (tiktoken's {name} could not be downloaded)")
    ranks = {base64.b64decode(token): int(rank) for token, rank in map(bytes.split, lines)}
    return _Loaded(_encoding(name, ranks), f"tiktoken's {name}{note}")


def is_on_disk(model: str) -> bool:
    """Whether `for_openai(model)` would need no download."""
    name = _known_encoding(model) or NEWEST_ENCODING
    return _stored(name) is not None


def _known_encoding(model: str) -> str | None:
    from tiktoken.model import encoding_name_for_model

    try:
        name = encoding_name_for_model(model)
    except KeyError:
        return None
    return name if name in OPENAI_SHA256 else None


def _cache_file(name: str) -> Path:
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("TIKTOKEN_CACHE_DIR") or user_cache_path("summarize") / "tiktoken")
    url = OPENAI_URL.format(name)
    return folder / hashlib.sha1(url.encode(), usedforsecurity=False).hexdigest()


def _is_whole(name: str, content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == OPENAI_SHA256[name]


def _stored(name: str) -> bytes | None:
    try:
        content = _cache_file(name).read_bytes()
    except OSError:
        return None
    return content if _is_whole(name, content) else None


def _openai_file(name: str) -> bytes:
    """tiktoken's own download has no timeout, so this fills the same cache file in its place."""
    from filelock import FileLock

    if content := _stored(name):
        return content
    url, file = OPENAI_URL.format(name), _cache_file(name)
    folder = file.parent
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(file.with_suffix(".lock"), timeout=2 * DOWNLOAD_SECONDS):
        if content := _stored(name):
            return content
        failed = file.with_suffix(".failed")
        if failed.exists() and time.time() - failed.stat().st_mtime < RETRY_SECONDS:
            raise OSError("the last download failed")
        try:
            if not _is_whole(name, content := _download(url)):
                raise OSError("the download is damaged")
        except OSError:
            failed.touch()
            raise
        file.write_bytes(content)
        return content


def _download(url: str) -> bytes:
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import urlopen

    deadline = time.monotonic() + DOWNLOAD_SECONDS
    content = bytearray()
    try:
        with urlopen(url, timeout=STALL_SECONDS) as response:
            while part := response.read1(1 << 16):
                content += part
                if time.monotonic() > deadline:
                    raise TimeoutError(url)
    except HTTPError as error:
        error.close()
        raise
    except HTTPException as error:
        raise OSError(url) from error
    return bytes(content)
