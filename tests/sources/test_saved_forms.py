import bz2
import gzip
import io
import json
import lzma
import os
import pickle
import re
import subprocess
import sys
import tarfile
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from summarizer.errors import UsageError
from summarizer.sources import scan, topic_json, with_addresses
from summarizer.sources.containers import files
from summarizer.thread import Post, Thread
from tests.builders import make_topic, write_dump
from tests.sources.reading import glued, ids, posts_of, read, topics

TOPICS = topics()
ARRAY = json.dumps(TOPICS, indent=2, ensure_ascii=False)
LINES = [json.dumps(topic) for topic in TOPICS]


def zipped(**members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(content):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        member = tarfile.TarInfo("./a/b.json")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


FORMS = {
    "json lines": "\n".join(LINES),
    "crlf and blank lines": "\r\n" + "\r\n\r\n".join(LINES) + "\r\n",
    "concatenated": "".join(LINES),
    "concatenated arrays with boms": "".join(f"\ufeff[{line}]" for line in LINES),
    "wrapped": {"scraped": "today", "topics": TOPICS},
    "keyed by id": {str(topic["id"]): topic for topic in TOPICS},
    "title lines": "My export\n07\n" + ARRAY,
    "glued line numbers": glued(TOPICS),
    "line numbers": "".join(f"{n:6}\t{line}\n" for n, line in enumerate(ARRAY.split("\n"), 1)),
    "gzip": gzip.compress(ARRAY.encode()),
    "gzip members": b"".join(gzip.compress(line.encode()) for line in LINES),
    "bzip2": bz2.compress(ARRAY.encode()),
    "xz": lzma.compress(ARRAY.encode()),
    "zip": zipped(a=LINES[0], b=gzip.compress(LINES[1].encode()), c=zipped(d=LINES[2])),
    "tar": tarred(ARRAY.encode()),
    "bom": ARRAY.encode("utf-8-sig"),
    **{name: ARRAY.encode(name) for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_saved_form_gives_the_same_threads(form):
    assert read(FORMS[form], name="DUMP.JSON") == (read(ARRAY)[0], [])


@pytest.mark.parametrize("form", ["glued line numbers", "line numbers", "wrapped", "utf-16"])
def test_block_boundaries_change_nothing(form, monkeypatch):
    expected = read(ARRAY)
    monkeypatch.setattr("summarizer.sources.containers.json_stream.LOOKAHEAD", 100)
    for size in range(101, 131):
        monkeypatch.setattr(files, "BLOCK", size)
        assert read(FORMS[form]) == expected


def test_a_value_that_ends_like_the_next_line_number_keeps_its_digits():
    for topic_id in (3, 4, 44, 404):  # The id is on line 3.
        topic = {"title": "T", "id": topic_id, "post_stream": TOPICS[0]["post_stream"]}
        assert ids(read(glued(topic))[0]) == [topic_id]


def test_the_five_cut_files_give_eight_topics_and_five_warnings(real_suites):
    with scan([real_suites / "pytorch" / "dumps"]) as dump:
        assert len(dump) == 8
        assert [(n.cause, n.damage) for n in dump.notices] == [("cut off in mid-topic", True)] * 5


def test_windows_1252_is_named_as_the_cause_and_no_word_is_guessed():
    texts = ["Plain.", "café “x”", "Plain too."]
    topics = [make_topic(("ana", text), topic_id=n) for n, text in enumerate(texts, 1)]
    lines = "\n".join(json.dumps(topic, ensure_ascii=False) for topic in topics)
    [thread], [notice] = read(lines.encode("cp1252"))
    assert (thread.topic_id, notice.cause, notice.damage) == (
        1,
        "the text is not valid UTF-8",
        True,
    )
    assert notice.detail.startswith("line 2;")


def test_a_file_cut_within_a_character_is_reported_as_cut():
    data = json.dumps(TOPICS, ensure_ascii=False).encode()
    threads, [notice] = read(data[: data.rindex("显".encode()) + 1])
    assert (len(threads), notice.cause) == (2, "cut off in mid-topic")


def test_standard_input_may_be_a_zip(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS["zip"])))
    with scan([Path("-")]) as dump:
        assert next(iter(dump)).source == "standard input/a"
        assert len(dump) == 3


def test_folders_are_walked_past_loops_pipes_and_skipped_folders(tmp_path):
    for folder, topic in zip(["a/b", ".git", "kb"], TOPICS, strict=True):
        write_dump(tmp_path / folder / "t.json", topic)
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    (tmp_path / "dangling.json").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe.json")
    with scan([Path()], skip=[tmp_path / "kb"]) as dump:
        assert [topic.source for topic in dump] == ["a/b/t.json"]
        assert {n.file: n.damage for n in dump.notices} == {
            "dangling.json": True,
            "pipe.json": False,
        }


def test_a_missing_path_is_a_usage_error():
    with pytest.raises(UsageError, match=r"nope\.json does not exist"):
        scan([Path("nope.json")])


def test_the_forum_option_only_fills_gaps():
    unknown = make_topic(("ana", "Hi"), topic_id=9, forum=None)
    threads, _ = read([TOPICS[0], unknown], forum="https://Other.Example/t/x/1")
    assert [thread.forum for thread in threads] == ["forum.example", "other.example"]
    with pytest.raises(UsageError, match="not a forum's host"):
        read(TOPICS, forum="my forum")


def only_topic(topic, name="t.json"):
    with scan([write_dump(Path(name), topic)]) as dump:
        return next(iter(dump))


def test_the_fingerprint_ignores_counters_and_place():
    topic = topics(1)[0] | {"views": 999}
    posts_of(topic)[1].update(actions_summary=[{"id": 2, "count": 4}], reads=7)
    liked = only_topic(topic, "moved/u.json")
    assert liked.fingerprint == only_topic(TOPICS[0]).fingerprint
    assert liked.to_thread().posts[1].likes == 4


@pytest.mark.parametrize(
    "change",
    [
        lambda topic: topic.update(title="Other"),
        lambda topic: topic["post_stream"]["stream"].append(5),
        lambda topic: posts_of(topic)[1].update(cooked="<p>Other</p>"),
        lambda topic: posts_of(topic)[1].update(username="cy"),
        lambda topic: posts_of(topic)[1].update(accepted_answer=False),
        lambda topic: posts_of(topic)[0].update(avatar_template="/user_avatar/b.example/a/"),
    ],
)
def test_the_fingerprint_follows_content(change):
    topic = topics(1)[0]
    change(topic)
    assert only_topic(topic).fingerprint != only_topic(TOPICS[0]).fingerprint


@pytest.mark.parametrize(
    "marks",
    [{"accepted_answer": {"post_number": 2}}, {"accepted_answers": [{"post_number": 2}]}],
)
def test_marks_on_the_topic_count_and_can_be_hidden(marks):
    plain = make_topic(("ana", "Why?"), ("ben", "Because."))
    topic = pickle.loads(pickle.dumps(only_topic(plain | marks)))
    assert topic.accepted_posts == (2,)
    assert [post.accepted for post in topic.to_thread().posts] == [False, True]
    assert topic.without_marks() == only_topic(plain)


def test_matching_sees_text_and_not_markup():
    topic = only_topic(make_topic(("ana", '<p class="x">a &lt; <code>b</code></p>')))
    assert topic.matches([re.compile("a < b")])
    assert topic.matches([re.compile("class"), re.compile("crashes")])
    assert not topic.matches([re.compile("class")])


def test_an_exported_thread_reads_back_unchanged():
    first = Post(number=1, text="**x** <b>\n\n> quoted\n\n```\n  y\n```", likes=2, edited=True)
    first = replace(first, digest="a")
    second = Post(number=4, text="", author="ben", staff=True, accepted=True, reply_to=1)
    second = replace(second, digest="b")
    thread = Thread(topic_id=7, title="T", posts=(first, second), withdrawn=(2,), slug="t")
    partial = replace(thread, complete=False, forum="a.example/f", warnings=("W",), automatic=(3,))
    elsewhere = replace(
        thread, platform="other", url="https://a.example/7", site="A", license="CC0", views=3
    )
    linked = replace(elsewhere, posts=(replace(first, url="u", author_url="v"),), tags=("x",))
    for variant in (thread, partial, elsewhere, linked):
        assert read(topic_json(variant)) == ([with_addresses(variant)], [])


def test_an_export_from_a_newer_version_is_refused():
    exported = topic_json(read(TOPICS)[0][0])
    exported["summarize_export"]["version"] += 1
    with pytest.raises(UsageError, match="newer version"):
        read(exported)


def test_scanning_does_not_load_the_html_parser(tmp_path):
    write_dump(tmp_path / "t.json", *TOPICS)
    code = (
        "import sys, pathlib; from summarizer.sources import scan\n"
        "print(len({t.fingerprint for t in scan([pathlib.Path()])}), 'bs4' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "3 False\n"
