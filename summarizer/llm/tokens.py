"""Counts tokens: with tiktoken where the model's vocabulary can be had, by estimate elsewhere."""

from __future__ import annotations

import hashlib
import math
import multiprocessing
import os
import string
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from summarizer.errors import UsageError
from summarizer.llm.embedded.header import read_header

if TYPE_CHECKING:
    from tiktoken import Encoding

ESTIMATE = "a cautious estimate"
SLICE = 20_000  # Characters encoded at once: tiktoken panics on a very long run of spaces.

DOWNLOAD_SECONDS = 30
OPENAI_URL = "https://openaipublic.blob.core.windows.net/encodings/{}.tiktoken"
OPENAI_ENCODINGS = ("o200k_base", "cl100k_base")  # The newest comes first.

# How each family cuts text into words before merging, by llama.cpp's name for it.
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
    "llama-bpe": _CL100K,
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
            # This is not cached, since the model may be downloaded later.
            except FileNotFoundError:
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


@cache
def _load_gguf(path: str) -> _Loaded:
    from tiktoken import Encoding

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
    encoding = Encoding(split, pat_str=SPLITS[split], mergeable_ranks=ranks, special_tokens={})
    return _Loaded(encoding, "the model's own vocabulary")


@cache
def _load_openai(model: str) -> _Loaded:
    import tiktoken

    name, note = _encoding_name(model)
    os.environ["TIKTOKEN_CACHE_DIR"] = str(_tiktoken_folder())  # tiktoken has no argument for it.
    try:
        # tiktoken's download has no time limit. This pool's thread can be abandoned if it hangs.
        with ThreadPool(1) as pool:
            encoding = pool.apply_async(tiktoken.get_encoding, [name]).get(DOWNLOAD_SECONDS)
        return _Loaded(encoding, f"tiktoken's {name}{note}")
    except (OSError, ValueError, multiprocessing.TimeoutError):
        return _Loaded(None, f"{ESTIMATE} (tiktoken's {name} could not be downloaded)")


def is_on_disk(model: str) -> bool:
    """Whether `for_openai(model)` would need no download."""
    url = OPENAI_URL.format(_encoding_name(model)[0])
    file_name = hashlib.sha1(url.encode(), usedforsecurity=False).hexdigest()
    return (_tiktoken_folder() / file_name).is_file()


def _encoding_name(model: str) -> tuple[str, str]:
    """Also gives a remark for the user, where the encoding is a guess."""
    from tiktoken.model import encoding_name_for_model

    with suppress(KeyError):
        if (name := encoding_name_for_model(model)) in OPENAI_ENCODINGS:
            return name, ""
    return OPENAI_ENCODINGS[0], f" (assumed for {model})"


def _tiktoken_folder() -> Path:
    """tiktoken's own default is the temporary folder, which a restart may empty."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("TIKTOKEN_CACHE_DIR") or user_cache_path("summarize") / "tiktoken")
