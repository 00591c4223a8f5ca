"""Whether a value in a sentence is given for the column that is asked about."""

import re
from collections.abc import Sequence

from replay_harness.evidence.labels import Label, is_qualifier
from replay_harness.evidence.prose.sentences import Sentence
from replay_harness.evidence.vocabulary import Cue, kind_of
from replay_harness.evidence.wording import ASIDE, HAS_HAN, Span

_ASKED = "?"
"""The meaning given to the column's own words, where the vocabulary does not know them."""
_ATTACHED = re.compile(
    r"[ -]?(?:(?!and|or|with|to|for|but|the|at|on|by|from|an?\b)[a-z-]+ ){0,2}|[多余]?[名位个座家人件张枚册]?(?:在[职校])?"
)
_NAME_THEN_ROLE = re.compile(
    r",? ?(?:\(|is |was |serves as |as |who |has been |became )?(?:the |its |an? )?(?:[\w']+ ){0,2}|[^,;]{0,12}"
)
_PLACE_LEAD = re.compile(r"(?:\b(?:in|at|on|near|of|to|is)|[:,])(?: the)?(?: [\w-]+)? \Z|[于在为是至到往省市州国:] ?\Z")
_NOT_A_PERSON = re.compile(r"\b(?:in|at|near) \Z|在\Z")
_NO_NOUN = re.compile(
    r"\b(?:and|but|it|this|that|rose|fell|grew|reached|was|to|from|up|down|in|of|at|the|about|compared|with|not|now|then|"
    r"before|rising|falling|against|actually|figure|is)\b|[年月日为是达至到约则而但的了在于增升降]|实际|目前|现|[\W\d]"
)


class Cues:
    """The words of a sentence that say what its values are. `kinds` are those that a value of this type can have."""

    def __init__(self, sentence: Sentence, label: Label, kinds: Sequence[str], names: Sequence[Span]) -> None:
        self._sentence, self._label, self._kinds = sentence, label, kinds
        self._wanted = frozenset(name for name in label.meanings if not is_qualifier(name)) or frozenset({_ASKED})
        own = [Cue(frozenset({_ASKED}), *span) for span in own_words(label, sentence.flat)]
        known = [cue for cue in sentence.cues if not any(c.start <= cue.start and cue.end <= c.end for c in own)]
        self._all = [cue for cue in known if not any(a <= cue.start and cue.end <= b for a, b in names)]
        self._own = own
        fitting = [
            cue for cue in self._all if cue.meanings & self._wanted or any(kind_of(m) in kinds for m in cue.meanings)
        ]
        self._fitting = sorted(fitting + own * (_ASKED in self._wanted), key=lambda cue: cue.start)

    def tie(self, span: Span, others: Sequence[Span]) -> bool:
        """`others` are the sentence's other values of the same type."""
        cues = self._governing(span, others)
        return any(cue.meanings & self._wanted for cue in cues) and self._is_qualified_alike(span, others)

    def _governing(self, span: Span, others: Sequence[Span]) -> list[Cue]:
        text = self._sentence.flat
        start, end = self._sentence.clause(span[0])
        end = max(end, self._sentence.clause(span[1] - 1)[1])
        free = [cue for cue in self._fitting if cue.end <= span[0] or cue.start >= span[1]]
        before = [cue for cue in free if cue.end <= span[0] and not self._is_attached_to(cue, others)]
        after = [cue for cue in free if span[1] <= cue.start]
        near_before = [cue for cue in before if cue.start >= start]
        near_after = [cue for cue in after if cue.start < end and not any(span[1] <= a < cue.start for a, _ in others)]
        if "number" in self._kinds:
            if near_after and self._is_attached_to(near_after[0], [span]):
                # In `employs 40 people` the verb says which people.
                narrowed = [cue for cue in near_before[-1:] if cue.meanings & near_after[0].meanings]
                return narrowed or near_after[:1]
            if near_before and self._counts_something_else(span, near_before[-1], others):
                return []
        elif "date" in self._kinds:
            if near_after and HAS_HAN.search(text) and not (near_before and text[near_before[-1].end] in "于时日:"):
                return near_after[:1]
        elif not self._suits_role(span):
            return []
        elif after and not (near_before and near_before[-1].end >= span[0] - 8):
            if _NAME_THEN_ROLE.fullmatch(text, span[1], after[0].start) and (near_after or not near_before):
                return after[:1]
        if near_before or near_after:
            return self._run(near_before) or near_after[:1]
        is_bare = not _NO_NOUN.sub("", text[start : span[0]])
        if is_bare and "number" in self._kinds and self._counts_something_else(span, None, others):
            return []
        if not before and "date" in self._kinds:  # In 1998, the firm was founded.
            return after[:1] if not any(a > span[0] for a, _ in others) else []
        return self._run(before) if is_bare else []

    def _run(self, cues: list[Cue]) -> list[Cue]:
        """The last cue, with those joined to it, as in `written and directed by`."""
        joined = len(cues) > 1 and self._sentence.flat[cues[-2].end : cues[-1].start].strip() in (
            "",
            "and",
            "兼",
            "并",
            "、",
        )
        return cues[-2:] if joined else cues[-1:]

    def _is_attached_to(self, cue: Cue, values: Sequence[Span]) -> bool:
        """As in `640 passengers`, `33 m tall` and `1200名员工`."""
        if "number" not in self._kinds:
            return False
        text = self._sentence.flat
        gaps = [ASIDE.sub("", text[end : cue.start]) for _, end in values if end <= cue.start]
        takes_next = re.match(r"(?: of| is| was|:|为|达|约)? ?[$€£¥]?\d", text[cue.end :])
        return not takes_next and any(_ATTACHED.fullmatch(gap) for gap in gaps)

    def _counts_something_else(self, span: Span, cue: Cue | None, others: Sequence[Span]) -> bool:
        """Whether the number has a noun of its own, or the cue already has its number."""
        text = self._sentence.flat
        noun = re.match(r" ([a-z]{3,}s)\b|[个座家间条辆台所项]([\u3400-\u9fff]{2})", text[span[1] :])
        if (
            noun
            and (noun[1] or noun[2]) not in self._label.aside
            and noun[1] not in ("was", "has", "its", "this", "across")
        ):
            return cue is None or cue.end < span[0] - 12
        between = [(a, b) for a, b in others if cue and cue.end <= a < span[0]]
        return bool(between) and not re.search(r"\bto\b|[(至到]|from", text[between[-1][1] : span[0]])

    def _suits_role(self, span: Span) -> bool:
        kinds = {kind_of(name) for name in self._wanted - {_ASKED}}
        before = self._sentence.flat[: span[0]]
        if kinds == {"place"}:
            return not before or bool(_PLACE_LEAD.search(before)) or not before.isascii()
        return kinds != {"person"} or not _NOT_A_PERSON.search(before)

    def _is_qualified_alike(self, span: Span, others: Sequence[Span]) -> bool:
        """`Adult fare` needs the word adult beside it, and `Population` must not have density."""
        start, end = self._sentence.clause(span[0])
        start = max([start, *(b for _, b in others if b <= span[0])])
        end = min([end, span[1] + 16, *(a for a, _ in others if a >= span[1])])
        if HAS_HAN.search(self._sentence.flat):
            end = span[1]
        near = [cue for cue in self._all if start <= cue.start < end and not span[0] <= cue.start < span[1]]
        near = [cue for cue in near if not re.match("[至到]| to ", self._sentence.flat[cue.end :])]
        given = {name for cue in near for name in cue.meanings if is_qualifier(name)} - {"planned", "former"}
        return given == {name for name in self._label.meanings if is_qualifier(name)} - {"planned", "former"}


def own_words(label: Label, flat_text: str) -> list[Span]:
    """Where the text has the column's words that the vocabulary lacks. It must have most of them."""
    found = [[m.span() for m in re.finditer(_word_pattern(word), flat_text)] for word in sorted(label.words)]
    return sorted(span for spans in found for span in spans) if 2 * sum(map(bool, found)) > len(found) else []


def _word_pattern(word: str) -> str:
    if HAS_HAN.match(word):
        return f"{word}|{word[-2:]}"
    return rf"(?<![a-z]){re.escape(word)}(?:[a-z]?(?:e|es|ed|s|ing|y|ies))?(?![a-z])"
