import pytest

from summarizer.articles import load_article, load_articles
from summarizer.articles.decisions import Decisions
from summarizer.articles.keeper import Keeper
from summarizer.errors import UsageError
from summarizer.kb.history import Conflict
from tests.articles.expert import changing, consult
from tests.articles.samples import add, withdraw


@pytest.fixture
def ids(kb):
    fixes = ["Lower the batch size."] * 3 + ["Use `no_grad`."] * 2
    memory = [add(kb, topic, fix) for topic, fix in enumerate(fixes, 1)]
    return memory + [add(kb, n, "Reboot.", error=None, title="Freeze layers") for n in (6, 7)]


@pytest.fixture(params=["by words", "by a model"])
def articles(request, kb, ids):
    return load_articles(kb) if request.param == "by words" else consult(kb)[0]


def shape(kb, arranged):
    """What the keeper decides, without what a model may add."""
    return {
        (
            article.id,
            frozenset(article.entries),
            arranged((r.id, r.entries) for r in article.remedies),
        )
        for article in load_articles(kb)
    }


DECISIONS = {
    "hide a remedy": lambda keeper, remedies, ids, other: keeper.set_hidden(
        remedies[0], hidden=True
    ),
    "hide the article": lambda keeper, remedies, ids, other: keeper.set_hidden(hidden=True),
    "reorder": lambda keeper, remedies, ids, other: keeper.order_remedies(remedies[::-1]),
    "merge remedies": lambda keeper, remedies, ids, other: keeper.merge_remedy(*remedies),
    "split a remedy": lambda keeper, remedies, ids, other: keeper.split_remedy(
        remedies[0], ids[:1]
    ),
    "move between remedies": lambda keeper, remedies, ids, other: keeper.move_to_remedy(
        ids[:1], *remedies
    ),
    "move out": lambda keeper, remedies, ids, other: keeper.move_out(ids[:1]),
    "move in": lambda keeper, remedies, ids, other: keeper.move_in(ids[5:6]),
    "move in all": lambda keeper, remedies, ids, other: keeper.move_in(ids[5:]),
    "split": lambda keeper, remedies, ids, other: keeper.split(ids[3:5]),
    "merge": lambda keeper, remedies, ids, other: keeper.merge_into(other),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", DECISIONS)
def test_a_decision_can_be_undone_and_redone_and_binds_the_model(kb, ids, articles, name):
    # Unless the keeper orders them, a model's checks may reorder remedies with equal counts.
    arranged = tuple if name == "reorder" else frozenset
    (memory, freezing), before = articles, shape(kb, arranged)
    remedies = [remedy.id for remedy in memory.remedies]
    step = DECISIONS[name](Keeper(kb, memory.id, "ann"), remedies, ids, freezing.id)
    after = shape(kb, arranged)
    assert after != before
    Decisions(kb).undo(step)
    # The address that a split has made goes on forwarding.
    assert [each.but(former_ids=()) for each in load_articles(kb)] == articles
    Decisions(kb).redo(step)
    assert shape(kb, arranged) == after
    consult(kb, model="another", force=True)
    assert shape(kb, arranged) == after
    assert [(p.decision.step, p.decision.reviewer) for p in Decisions(kb).history([memory.id])] == [
        (step, "ann")
    ]


def test_what_was_split_never_merges_again_but_takes_new_threads(kb, ids, articles):
    memory = articles[0]
    keeper = Keeper(kb, memory.id)
    keeper.split_remedy(memory.remedies[0].id, ids[:1])
    keeper.split(ids[3:5])
    new = add(kb, 8, "Cut the batch.")
    found, _ = consult(kb)
    assert len(found) == 3 and any(new in each.entries for each in found)
    homes = {
        entry: remedy.id for each in found for remedy in each.remedies for entry in remedy.entries
    }
    assert homes[ids[0]] != homes[ids[1]] == homes[ids[2]]


def test_the_keepers_text_outlasts_the_models_and_gives_way_to_it_on_undo(kb, articles):
    memory = articles[0]
    keeper = Keeper(kb, memory.id)
    first = keeper.rewrite({"title": "No room", "summary": "", "check": "Look.\n\nListen."})
    second = keeper.rewrite({"steps": "Halve the batch."}, memory.remedies[0].id)
    add(kb, 8, "Cut the batch.")
    (article, _), _ = consult(kb)
    assert (article.title, article.summary) == ("No room", None)
    assert [each.text for each in article.diagnosis] == ["Look.", "Listen."]
    remedy = article.remedies[0]
    assert (remedy.title, remedy.text, remedy.reviewed) == (
        "Lower the batch size",
        "Halve the batch.",
        True,
    )
    with pytest.raises(Conflict, match="later decision"):
        Decisions(kb).undo(first)
    Decisions(kb).undo(second)
    Decisions(kb).undo(first)
    with pytest.raises(Conflict, match="Redo that first"):
        Decisions(kb).redo(second)
    article = load_article(kb, memory.id)
    assert (article.title, len(article.remedies[0].entries)) == ("The GPU runs out of memory", 4)


def test_undoing_a_split_brings_back_the_threads_that_came_since(kb, ids, articles):
    memory = articles[0]
    step = Keeper(kb, memory.id).split(ids[:3])
    (split,) = (each for each in load_articles(kb) if ids[0] in each.entries)
    new = add(kb, 8, "Lower the batch size.")
    assert new in load_article(kb, split.id).entries
    Decisions(kb).undo(step)
    article = load_article(kb, split.id)
    assert (article.id, len(article.entries)) == (memory.id, 6)


def test_a_decision_made_while_the_model_works_stands(kb, ids):
    memory, _ = load_articles(kb)

    def decide(answer, _):
        Keeper(kb, memory.id).move_out(ids[:1])
        return answer

    (article, _), _ = consult(kb, changing("group", decide))
    assert article.summary and ids[0] not in article.entries


def test_the_keepers_text_cannot_keep_withdrawn_words(kb, ids):
    secret = add(kb, 8, question="It stops on gpu7.corp.example.")
    memory, _ = load_articles(kb)
    keeper = Keeper(kb, memory.id)
    keeper.rewrite({"summary": "Seen on gpu7.corp.example."})
    kb.notes.save(memory.id, 0, "Avoid gpu7.corp.example.")
    assert load_article(kb, memory.id).note
    withdraw(kb, secret)
    assert "gpu7" not in load_article(kb, memory.id).model_dump_json()
    with pytest.raises(UsageError, match="taken back"):
        keeper.rewrite({"summary": "Mostly on gpu7.corp.example."})


def test_a_decision_that_cannot_stand_changes_nothing(kb, ids):
    articles = load_articles(kb)
    keeper, remedy = Keeper(kb, articles[0].id), articles[0].remedies[0].id
    for refused, error in [
        (lambda: keeper.split(ids[:5]), UsageError),
        (lambda: keeper.split([]), UsageError),
        (lambda: keeper.split_remedy(remedy, ids[:3]), UsageError),
        (lambda: keeper.merge_into(articles[0].id), UsageError),
        (lambda: keeper.move_in(["nothing"]), UsageError),
        (lambda: keeper.rewrite({"title": "long " * 50}), UsageError),
        (lambda: keeper.move_out(ids[5:6]), Conflict),
        (lambda: keeper.merge_into("a-nothing"), Conflict),
        (lambda: keeper.merge_remedy(remedy, articles[1].remedies[0].id), Conflict),
    ]:
        with pytest.raises(error):
            refused()
    assert (load_articles(kb), Decisions(kb).history([articles[0].id])) == (articles, [])
