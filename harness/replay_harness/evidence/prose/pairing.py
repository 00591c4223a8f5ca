"""Sentences that list things first and their values after: `A and B cover 42 and 57 km2 respectively`."""

import re
from collections.abc import Sequence

from replay_harness.evidence.prose.sentences import Sentence
from replay_harness.evidence.wording import Span

_RESPECTIVELY = re.compile("respectively|分别|依次")
_JOINT = re.compile(r",? and |, |以?及|[、和与]")


def listed_before(sentence: Sentence, values: Sequence[Span]) -> list[Span] | None:
    """For each value, the stretch that it goes with. Empty if they do not pair off; None for any other sentence."""
    if len(values) < 2 or not _RESPECTIVELY.search(sentence.flat):
        return None
    head = sentence.flat[: values[0][0]].rstrip(", ")
    joints = list(_JOINT.finditer(head))
    last = max((n for n, joint in enumerate(joints) if joint[0] != ", "), default=-1)
    if last + 2 < len(values):
        return []
    starts, ends = [0, *(joint.end() for joint in joints)], [*(joint.start() for joint in joints), len(head)]
    return list(zip(starts, ends, strict=True))[last + 2 - len(values) : last + 2]
