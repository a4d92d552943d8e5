from itertools import product

import numpy as np
import pytest

from trivium.translate.search import SearchSettings, search

END, N_TOKENS = 0, 4


class Bigrams:
    """A decoder whose next token depends on the source and the last token."""

    def __init__(self, tables):
        self.tables, self.sizes = tables, []

    def step(self, tokens, k):
        self.sizes.append(len(tokens))
        log_probs = self.tables[np.arange(len(tokens)), tokens]
        ids = np.argsort(-log_probs)[:, :k]
        return np.take_along_axis(log_probs, ids, 1), ids

    def select(self, rows):
        self.tables = self.tables[rows]


def tables(seed):
    return np.log(np.random.default_rng(seed).dirichlet([1] * N_TOKENS, (5, N_TOKENS)))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("banned", [(), ((2,),), ((3, 1),)])
def test_a_wide_beam_finds_what_trying_everything_finds(seed, banned):
    settings = SearchSettings(beam=200, start_ids=(1,), end_ids=(END,), banned=banned)
    results = dict(search(Bigrams(tables(seed)), np.full(5, 4), settings))
    for source, table in enumerate(tables(seed)):
        paths = [(1, *middle, END) for n in range(4) for middle in product((1, 2, 3), repeat=n)]
        allowed = [
            p for p in paths if not any(p[i : i + len(b)] == b for b in banned for i in range(5))
        ]
        best = max(allowed, key=lambda path: table[path[:-1], path[1:]].mean())
        assert results[source].ids == list(best[1:-1])


def test_finished_sentences_leave_the_batch_and_a_cut_is_flagged():
    endless = np.log(np.tile([0.1, 0.6, 0.2, 0.1], (3, N_TOKENS, 1)))
    decoding = Bigrams(endless)
    settings = SearchSettings(beam=1, start_ids=(1,), end_ids=(END,))
    found = [(i, h.ended, h.ids) for i, h in search(decoding, np.array([1, 3, 2]), settings)]
    assert decoding.sizes == [3, 2, 1]
    assert found == [(0, False, [1]), (2, False, [1, 1]), (1, False, [1, 1, 1])]
