import pytest

from summarizer.errors import UsageError
from summarizer.files.reading import read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_every_form_of_unicode_gives_the_same_text(tmp_path, encoding):
    (path := tmp_path / "a.md").write_bytes("Say “café”.".encode(encoding))
    assert read_text(path) == "Say “café”."


def test_another_encoding_is_refused_with_its_line(tmp_path):
    (path := tmp_path / "a.md").write_bytes("One\nA café.".encode("cp1252"))
    with pytest.raises(UsageError, match=r"a\.md:2: not valid UTF-8"):
        read_text(path)
