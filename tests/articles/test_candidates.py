import numpy as np

from summarizer.articles import candidates
from summarizer.articles.candidates import Neighbours, nearest, normalised, pack


def test_a_search_that_is_split_still_finds_close_neighbours(monkeypatch):
    monkeypatch.setattr(candidates, "MOST_COMPARISONS", 10_000)
    monkeypatch.setattr(candidates, "ROWS_AT_ONCE", 30)
    chance = np.random.default_rng(0)
    twins = chance.standard_normal((200, 32), np.float32).repeat(2, axis=0)
    vectors = normalised(twins + chance.standard_normal(twins.shape, np.float32) / 100)
    pairs = nearest(vectors, range(400), range(400), 1)
    assert sum(pair.one // 2 == pair.other // 2 for pair in pairs) > 380


def test_the_nearest_rows_share_a_request_and_none_is_sent_twice_or_alone():
    pairs = [
        Neighbours(0.9, 0, 1),
        Neighbours(0.8, 2, 3),
        Neighbours(0.2, 1, 2),
        Neighbours(0.1, 3, 4),
    ]
    requests = pack(pairs, dict.fromkeys(range(5), 10), room=20)
    assert sorted(map(sorted, requests)) == [[0, 1], [2, 3, 4]]
