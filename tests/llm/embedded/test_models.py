import shutil
import struct

import pytest

from summarizer.errors import UsageError
from summarizer.llm import embedded
from tests.llm.embedded.checkpoints import write_model


@pytest.mark.parametrize("name", ["local", "local:135m", "LOCAL:360M", "a/b.gguf", "B.GGUF"])
def test_local_names_and_gguf_files_are_embedded(name):
    assert embedded.is_embedded(name)


@pytest.mark.parametrize("name", ["none", "gpt-6-luna", "llama3:8b", "localai-chat"])
def test_other_names_are_not(name):
    assert not embedded.is_embedded(name)


def test_a_built_in_model_is_described_without_a_download(tmp_path):
    assert embedded.model_name("local") == "SmolLM2-1.7B-Instruct-Q4_0"
    assert embedded.model_name("local:135M") == "SmolLM2-135M-Instruct-Q8_0"
    assert embedded.context_length("local") == 8192
    assert embedded.model_path("local").parent == tmp_path / "models"
    assert not (tmp_path / "models").exists()


def test_an_unknown_size_lists_the_known_ones():
    with pytest.raises(UsageError, match="local:360m"):
        embedded.model_name("local:7b")


def test_a_users_file_is_used_where_it_is(tmp_path):
    path = write_model(tmp_path)
    assert embedded.locate_model("tiny.gguf") == path
    assert embedded.context_length("tiny.gguf") == 1024


def test_a_files_name_follows_its_weights_and_not_its_folder(tmp_path):
    path = write_model(tmp_path)
    (tmp_path / "moved").mkdir()
    copy = tmp_path / "moved" / path.name
    shutil.copy(path, copy)
    name = embedded.model_name(str(path))
    assert name.startswith("tiny.gguf@")
    assert embedded.model_name(str(copy)) == name
    copy.write_bytes(path.read_bytes()[:-64] + b"x" * 64)
    assert embedded.model_name(str(copy)) != name


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param(None, "No such file", id="missing"),
        pytest.param(b"", "not a GGUF", id="empty"),
        pytest.param(b"<html>Sign in</html>", "not a GGUF", id="web page"),
        pytest.param(b"GGUF\3\0", "cut off", id="cut off"),
        pytest.param(b"GGUF" + struct.pack("<IQQQ", 3, 0, 1, 2**63), "damaged", id="long key"),
        pytest.param(
            b"GGUF" + struct.pack("<IQQQIIQ", 3, 0, 1, 0, 9, 4, 2**63), "damaged", id="long array"
        ),
        pytest.param(b"GGUF" + struct.pack("<IQQ", 4, 0, 0), "version 4", id="newer"),
    ],
)
def test_a_bad_file_is_a_usage_error(tmp_path, content, message):
    if content is not None:
        (tmp_path / "bad.gguf").write_bytes(content)
    with pytest.raises(UsageError, match=message):
        embedded.locate_model("bad.gguf")
