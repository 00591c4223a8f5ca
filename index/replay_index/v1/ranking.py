"""Scores: BM25 over text and title, and a bonus for query words that stand together."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from tantivy import Query

from replay_index.v1.analysis import Token, is_unspaced, symbol, words_of
from replay_index.v1.filters import phrase, term
from replay_index.v1.query import ParsedQuery

TITLE_WEIGHT = 0.3
BIGRAM_WEIGHT = 0.4
PART_WEIGHT = 0.4
"""For `iphone` and `15`, when the query says `iphone15`."""
NEAR_WEIGHT = 0.15
NEAR_SLOP = 2
# Of a longer query, the rarest terms and pairs are used.
MAX_TERMS = 128
MAX_PAIRS = 16
_MAX_IDIOM_WORDS = 6

STOP_WORDS = frozenset(
    words_of(
        "a about an and are as at be been but by can could did do does for from had has have he her his how i if in "
        "into is it its me my of on or our please s she should so such t than that the their them then there these "
        "they this those to was we were what when where which who whom whose why will with would you your "
        "的 了 吗 呢 吧 啊 呀 么 是 在 和 与 及 或 之 这 那 哪 些 请 我 你"
    )
)


@dataclass(frozen=True)
class Plan:
    clauses: list[Query]
    """Their scores add up."""
    needles: list[tuple[str, float]]
    """What snippets look for in a page's sketch, and how much each is worth."""


def plan_search(query: ParsedQuery, page_count: int, frequency: Callable[[str], int]) -> Plan:
    weights = _term_weights([token for run in query.runs for token in run])
    choices = [sorted({token.words[0] for token in group}) for group in query.alternatives[:MAX_TERMS]]
    wanted = [*weights, *(word for group in choices for word in group)]
    rarity = {word: _rarity(count, page_count) for word in wanted if (count := frequency(word))}
    kept = set(sorted(rarity, key=lambda word: (-rarity[word], word))[:MAX_TERMS])
    runs = [[word for token in run for word in token.words] for run in query.runs]
    neighbours = sorted({pair for run in runs for pair in pairwise(run) if not kept.isdisjoint(pair)})

    clauses = []
    for word in sorted(kept & weights.keys()):
        clauses += [
            _weighted(term("text", word), weights[word]),
            _weighted(term("title", word), weights[word] * TITLE_WEIGHT),
        ]
    for group in choices:
        for field, weight in (("text", 1.0), ("title", TITLE_WEIGHT)):
            if options := [term(field, word) for word in group if word in kept]:
                clauses.append(_weighted(Query.disjunction_max_query(options), weight))
    clauses += _near_clauses(runs, {word: rarity[word] for word in kept})

    typed = {word for run in (*runs, *choices) for word in run}
    needles = [(symbol(word), rarity[word] + 1) for word in sorted(kept & typed)]
    needles += [(symbol(a) + symbol(b), (rarity.get(a, 0) + rarity.get(b, 0) + 2) / 4) for a, b in neighbours]
    return Plan(clauses, needles)


def _term_weights(tokens: list[Token]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for token in tokens:
        unspaced = is_unspaced(token.words[0])
        word_weight = PART_WEIGHT if len(token.words) > 1 and not unspaced else 1.0
        for word in token.words:
            weights[word] = max(word_weight, weights.get(word, 0))
        for compound in token.compounds:
            weights[compound] = max(BIGRAM_WEIGHT if unspaced else 1.0, weights.get(compound, 0))
    # Stop words cost most of a search's time and say little, unless they are all there is.
    return {word: weight for word, weight in weights.items() if word not in STOP_WORDS} or weights


def _near_clauses(runs: list[list[str]], rarity: dict[str, float]) -> list[Query]:
    """Neighbouring words of the query, at about their distance in it. Bigrams do this for CJK text."""
    gaps: dict[tuple[str, str], int] = {}
    idioms: list[Query] = []
    for run in runs:
        placed = [(at, word) for at, word in enumerate(run) if word in rarity]
        for (at, first), (then, second) in pairwise(placed):
            if first != second and not (is_unspaced(first) and is_unspaced(second)):
                gaps.setdefault((first, second), then - at - 1)
        # In `vitamin a` or `the office`, the stop word is what tells.
        if len(placed) == 1 < len(run) <= _MAX_IDIOM_WORDS and len(idioms) < MAX_PAIRS:
            idioms.append(_weighted(phrase("text", run), 1.0))
    rarest = sorted(gaps, key=lambda pair: (-rarity[pair[0]] - rarity[pair[1]], pair))[:MAX_PAIRS]
    return idioms + [_weighted(phrase("text", list(pair), gaps[pair] + NEAR_SLOP), NEAR_WEIGHT) for pair in rarest]


def _weighted(query: Query, weight: float) -> Query:
    return query if weight == 1 else Query.boost_query(query, weight)


def _rarity(count: int, page_count: int) -> float:
    """BM25's idf, in sixteenths: coarse enough that the C library's last bit cannot choose a snippet."""
    return round(16 * math.log(1 + (page_count - count + 0.5) / (count + 0.5))) / 16
