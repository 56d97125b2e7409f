import random

import pytest

from summarizer.articles import articles_with, load_article, load_articles, workspace
from summarizer.articles.alike import alike_advice, group
from summarizer.entry import Component
from summarizer.kb import Filters, KnowledgeBase
from summarizer.kb.edits import Edit
from tests.articles.samples import add, withdraw
from tests.kb.samples import hide_posts, seen


def test_an_article_counts_each_remedy_once_and_lists_the_rest(kb):
    no_grad = add(kb, 1, "Wrap validation in `torch.no_grad()`.", failed_attempts=("Reboot it.",))
    lower = add(
        kb,
        2,
        "Lower the batch size.",
        confidence=0.9,
        environment=(Component(name="torch", version="1.13.1"),),
        fields={"diagnosis": ("Watch `nvidia-smi`.",)},
    )
    smaller = add(
        kb,
        3,
        "Use a smaller `batch_size`.",
        error="RuntimeError: CUDA error: out of memory",
        root_cause="The batch does not fit.",
        environment=(Component(name="torch", version="1.9"),),
        failed_attempts=("Rebooting",),
    )
    halve = add(kb, 4, "Halve the batch size.", status="suggested", confidence=0.99)
    still_open = add(kb, 5)

    (article,) = load_articles(kb)

    assert (article.title, article.family) == ("CUDA out of memory", "out-of-memory")
    assert (article.confirmed, article.suggested, article.resolved_share) == (3, 1, 0.6)
    first, second = article.remedies
    assert (first.text, first.entries) == ("Lower the batch size.", (lower, smaller, halve))
    assert (first.confirmed, first.suggested, first.cause) == (2, 1, "The batch does not fit.")
    assert first.versions == {"torch": ("1.9", "1.13")}
    assert first.links[0].url == kb.thread(lower).post_url(2)
    assert second.entries == (no_grad,)
    assert [step.text for step in article.diagnosis] == ["Watch `nvidia-smi`."]
    assert [attempt.entries for attempt in article.failed_attempts] == [(no_grad, smaller)]
    assert [link.entry for link in article.open_threads] == [still_open]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Lower the batch size.", "Use a smaller `batch_size`.", True),
        ("Upgrade PyTorch.", "Update to the latest PyTorch release.", True),
        ("Do not pin the memory.", "Set `pin_memory=False`.", True),
        ("减小批量大小", "减小批量大小。", True),
        ("Upgrade to the latest version.", "Update to a newer release.", True),
        ("I had this too. Lower the batch size.", "Use a smaller batch size.", True),
        ("Upgrade PyTorch.", "Downgrade PyTorch.", False),
        ("Upgrade PyTorch.", "Do not upgrade PyTorch.", False),
        ("It is a known bug. I upgraded it.", "It is a known bug. I downgraded it.", False),
        ("I found the cause. Restart the kernel.", "I found the cause. Clear the cache.", False),
        ("Install CUDA 11.8.", "Install CUDA 12.1.", False),
        ("Install CUDA.", "Set `CUDA_VISIBLE_DEVICES=1`.", False),
        ("Upgrade PyTorch.", "Upgrade the driver.", False),
        ("Lower the batch size.", "Raise the batch size.", False),
        ("Lower the batch size.", "Lower the image size.", False),
        ("Pin the memory.", "Do not pin the memory.", False),
        ("Set `num_workers=0`.", "Set `num_workers=8`.", False),
        ("Move the mask to the CPU.", "Move the mask to the GPU.", False),
        ("See https://docs.example/guide/a", "See https://docs.example/guide/b", False),
    ],
)
def test_remedies_merge_only_where_they_give_the_same_advice(one, other, same):
    assert len(alike_advice([one, other])) == (1 if same else 2)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ImportError: No module named 'yaml'", "ImportError: No module named 'cv2'"),
        ("AssertionError", "AssertionError"),
        (
            "RuntimeError: DataLoader worker (pid 7) is killed by signal: Bus error.",
            "RuntimeError: DataLoader worker (pid 7) is killed by signal: Segmentation fault.",
        ),
        ("RuntimeError: CUDA error: invalid argument", "RuntimeError: CUDA error: unknown error"),
        (
            "ImportError: libone.so: cannot open shared object file: No such file or directory",
            "ImportError: libtwo.so: cannot open shared object file: No such file or directory",
        ),
    ],
)
def test_different_errors_make_no_article(kb, one, other):
    add(kb, 1, error=one)
    add(kb, 2, error=other)
    assert load_articles(kb) == []


def test_a_thread_is_in_the_article_of_its_main_error_alone(kb):
    for topic in (1, 2):
        add(kb, topic, error="KeyError: 'weight'\nValueError: the checkpoint is unreadable")
    (article,) = load_articles(kb)
    assert article.signatures == (kb.entry(article.entries[0]).main_error.signature,)


def test_a_lone_particular_error_joins_the_general_one_that_came_with_it(kb):
    general = "RuntimeError: CUDA error: device-side assert triggered"
    particular = add(kb, 2, error=f"Assertion `srcIndex < srcSelectDimSize` failed.\n{general}")
    assert "srcIndex" in kb.entry(particular).main_error.signature
    add(kb, 3, error=general)
    (article,) = load_articles(kb)
    assert (article.title, len(article.entries)) == ("CUDA error: device-side assert triggered", 2)


@pytest.mark.parametrize("form", ["", "Describe the bug\n\nSay what you expected to happen.\n\n"])
def test_a_forms_own_title_makes_no_article(kb, form):
    title = "[Bug] Write a short title here"
    for topic, question in enumerate(["Tiles come out black.", "The login page reloads."], 1):
        add(kb, topic, error=None, title=title, question=form + question)
    assert load_articles(kb) == []


def test_an_unconfirmed_extract_from_one_thread_is_no_remedy(kb):
    guess = {"status": "suggested", "fix_origin": "extract"}
    alone = add(kb, 1, "I would delete this post.", **guess)
    twice = [add(kb, topic, "Lower the batch size.", **guess) for topic in (2, 3)]
    (article,) = load_articles(kb)
    assert [remedy.entries for remedy in article.remedies] == [tuple(twice)]
    assert [link.entry for link in article.other_threads] == [alone]


def test_advice_that_helped_some_and_failed_others_is_one_remedy(kb):
    add(kb, 1, "Lower the batch size.")
    add(kb, 2, failed_attempts=("Reducing the batch size",))
    (article,) = load_articles(kb)
    (remedy,) = article.remedies
    assert remedy.support() == "Confirmed in 1 thread, did not help in 1"
    assert article.failed_attempts == ()


def test_a_bulk_approval_does_not_count_as_read(kb):
    add(kb, 1, "Lower the batch size.")
    bulk = add(kb, 2, "Use a smaller batch size.", status="suggested")
    kb.reviews.approve_in_bulk([seen(kb, bulk)])
    (remedy,) = load_articles(kb)[0].remedies
    assert (remedy.text, remedy.reviewed) == ("Lower the batch size.", False)


def test_an_article_that_falls_to_one_thread_keeps_its_id(kb):
    first, second = add(kb, 1), add(kb, 2)
    (before,) = load_articles(kb)
    withdraw(kb, first)
    assert [(each.id, each.entries) for each in load_articles(kb)] == [(before.id, (second,))]


def test_a_remedy_keeps_its_id_through_new_and_remade_entries(kb):
    add(kb, 1, "Lower the batch size.")
    add(kb, 2)
    (before,) = load_articles(kb)[0].remedies
    add(kb, 1, "Halve the batch size.")
    add(kb, 3, "Use a smaller batch size.", confidence=0.99)
    (after,) = load_articles(kb)[0].remedies
    assert (after.id, len(after.entries)) == (before.id, 2)


def test_threads_without_an_error_are_grouped_by_their_question(kb):
    titles = ["[Solved] How to freeze layers?", "Freezing a layer", "How to name layers?"]
    ids = [add(kb, topic, error=None, title=title) for topic, title in enumerate(titles, 1)]
    (article,) = load_articles(kb)
    assert (article.kind, article.title) == ("question", "How to freeze layers?")
    assert article.entries == tuple(ids[:2])


def test_reviewed_text_wins(kb):
    add(kb, 1, "Lower the batch size.", confidence=0.99)
    edited = add(kb, 2, "Buy a new card.", confidence=0.1)
    fix = "Use a smaller batch size."
    edit = Edit(status="confirmed", root_cause=None, fix=fix, fix_posts=(2,))
    kb.reviews.edit(*seen(kb, edited), edit)
    (remedy,) = load_articles(kb)[0].remedies
    assert (remedy.text, remedy.confirmed, remedy.reviewed) == (fix, 2, True)


def test_rejected_withdrawn_and_held_back_entries_stay_out(kb):
    ids = [add(kb, topic, "Lower the batch size.") for topic in range(1, 6)]
    (before,) = load_articles(kb)
    kb.reviews.reject(*seen(kb, ids[0]))
    withdraw(kb, ids[1])
    hide_posts(kb, ids[2], [2])
    assert load_article(kb, before.id).entries == tuple(ids[3:])
    (after,) = load_articles(kb, Filters(include_rejected=True, include_held=True))
    assert (after.id, after.entries) == (before.id, tuple(ids[3:]))
    assert articles_with(kb, ids[0]) == []
    assert articles_with(kb, ids[3]) == [after]


def test_an_id_outlives_new_threads_filters_and_the_thread_that_founded_it(kb):
    founder = add(kb, 10)
    add(kb, 11, error="RuntimeError: CUDA error: out of memory")
    (first,) = load_articles(kb)
    for topic in (1, 2):
        add(kb, topic, "Lower the batch size.", error="RuntimeError: CUDA error: out of memory")
    assert len(load_article(kb, first.id).entries) == 4
    withdraw(kb, founder)
    assert [article.id for article in load_articles(kb)] == [first.id]
    (solved,) = load_articles(kb, Filters(statuses=("confirmed",)))
    assert (solved.id, len(solved.entries)) == (first.id, 2)


def test_the_id_of_a_merged_article_leads_to_its_heir(kb):
    for topic, title in enumerate(["Freeze layers"] * 2 + ["Lock weights"] * 2, 1):
        add(kb, topic, error=None, title=title)
    ids = {article.id for article in load_articles(kb)}
    for topic in (3, 4):
        add(kb, topic, error=None, title="Freeze layers")
    (merged,) = load_articles(kb)
    assert {merged.id, *merged.former_ids} == ids
    assert all(load_article(kb, each) == merged for each in ids)


def test_a_read_only_knowledge_base_has_articles(kb, tmp_path):
    add(kb, 1)
    add(kb, 2)
    with KnowledgeBase.open(tmp_path / "kb") as other:
        other.database.writable = False
        (article,) = load_articles(other)
        assert load_article(other, article.id) == article


@pytest.mark.parametrize(("slow", "sizes"), [(60, [2, 2, 3]), (0, [2, 2, 2])])
def test_a_reader_groups_again_only_after_a_change_and_not_at_once_if_that_is_slow(
    kb, monkeypatch, slow, sizes
):
    groupings, place = [], workspace.place_by_words
    monkeypatch.setattr(workspace, "place_by_words", lambda *given: groupings.append(place(*given)))
    monkeypatch.setattr(workspace, "SLOW_GROUPING", slow)

    def size():
        with KnowledgeBase.open(kb.folder, read_only=True) as reader:
            return len(load_articles(reader)[0].entries)

    first = add(kb, 1)
    add(kb, 2)
    seen_sizes = [size(), size()]
    assert len(groupings) == 1
    add(kb, 3)
    assert [*seen_sizes, size()] == sizes
    withdraw(kb, first)
    assert size() == sizes[-1] - 1


def test_the_comparisons_grow_in_proportion_to_the_items():
    chance, compared = random.Random(0), []
    words = [{"common", *map(str, chance.sample(range(200), 5))} for _ in range(3000)]
    assert len(group(words, lambda *pair: compared.append(pair) or 0.0)) == len(words)
    assert len(compared) < 10 * len(words)
