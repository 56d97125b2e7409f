from summarizer.locate.segments import segments_of
from summarizer.thread import Post
from summarizer.verify.rewording import dropped_from, refusals_of_rewording
from tests.ask.answering import SPAWN

SENTENCES, _ = segments_of(Post(number=2, text=f"{SPAWN} Set `num_workers=2` in the loader."))


def test_a_faithful_rewording_is_not_refused():
    assert refusals_of_rewording("Use spawn rather than forkserver.", SENTENCES, ()) == ()


def test_what_would_be_a_doubt_refuses_a_rewording():
    (reason,) = refusals_of_rewording("Use forkserver instead of spawn.", SENTENCES, ())
    assert "opposite" in reason


def test_a_sentence_is_dropped_if_its_name_is():
    assert dropped_from(f"{SPAWN} Set it in the loader.", SENTENCES) == [SENTENCES[1]]
