import json

from hypothesis import given, settings
from hypothesis import strategies as st

from summarizer.sources import topic_json
from summarizer.thread import lines_of
from tests.builders import make_topic
from tests.sources.reading import glued, ids, posts_of, read, text_of, topics

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)

TOPICS = topics(4)
THREADS = read(TOPICS)[0]
LINES = [json.dumps(topic) for topic in TOPICS]
MARKUP = st.lists(
    st.sampled_from(
        [
            *(
                f"<{slash}{tag}>"
                for tag in ("p", "pre", "code", "ul", "li", "s")
                for slash in ("", "/")
            ),
            *('<aside class="quote">', "</aside>", "<blockquote>", '<a href="/x">', "<br>"),
            *("[code]", "[/code]", "[quote]", "[/quote]", "```", "&gt; ", "\ud800", "\0", "&#2;"),
        ]
    )
    | st.text(max_size=5),
    max_size=25,
).map("".join)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=5,
)


@quick
@given(st.data())
def test_a_cut_anywhere_keeps_exactly_the_topics_before_it(data):
    text = "[" + ",".join(LINES) + "]"
    cut = data.draw(st.integers(len(LINES[0]) + 1, len(text) - 1))
    threads, notices = read(text[:cut])
    assert threads == THREADS[: sum(line in text[:cut] for line in LINES)]
    assert [notice.damage for notice in notices] == [True]


@quick
@given(st.integers(0, 3), st.integers(1, len(LINES[0]) - 1))
def test_a_cut_line_costs_only_its_own_topic(victim, cut):
    lines = [line[:cut] if index == victim else line for index, line in enumerate(LINES)]
    threads, notices = read("\n".join(lines))
    assert threads == THREADS[:victim] + THREADS[victim + 1 :]
    assert any(notice.damage for notice in notices)


@quick
@given(st.permutations([(t, p) for t in range(4) for p in range(3)] * 2))
def test_order_and_repeats_of_pages_do_not_matter(order):
    pages = [
        TOPICS[t] | {"post_stream": TOPICS[t]["post_stream"] | {"posts": [posts_of(TOPICS[t])[p]]}}
        for t, p in order
    ]
    assert sorted(read(pages)[0], key=lambda thread: thread.topic_id) == THREADS


@quick
@given(st.lists(st.integers(1, 300), max_size=8), st.text('0123456789 "\\{]λ'))
def test_glued_line_numbers_never_change_a_value(stream, text):
    topic = make_topic(*[("ana", text)] * (len(stream) + 1))
    for post, likes in zip(posts_of(topic), stream, strict=False):
        post["like_count"] = likes
    assert read(glued([topic])) == read([topic])


@quick
@given(st.sampled_from([*TOPICS[0], *posts_of(TOPICS[0])[0], "raw", "details"]), JSON)
def test_any_value_in_any_field_harms_no_other_topic(field, value):
    odd = make_topic(("ana", "Hi"), topic_id=99) | {field: value}
    odd_post = make_topic(("ana", "Hi"), topic_id=98)
    posts_of(odd_post)[0][field] = value
    assert {1} <= set(ids(read([odd, odd_post, TOPICS[0]])[0]))


@quick
@given(MARKUP)
def test_any_markup_gives_clean_text_with_closed_fences(markup):
    for text in (text_of(f"<p>{markup}"), text_of(raw=markup)):
        assert not set(text.encode()) & set(range(9))
        assert list(lines_of(f"{text}\nend"))[-1] == ("end", False)


@quick
@given(MARKUP)
def test_export_and_reading_are_inverse(markup):
    threads, _ = read(make_topic(("ana", f"<p>{markup}"), ("", "Reply"), accepted=2))
    assert read(topic_json(threads[0]))[0] == threads
