"""The few elements that need a closer look before the walk. One pass finds them all, as each pass is costly."""

from collections import defaultdict
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from replay_archive.compiled import compiled

_METADATA_TAGS = frozenset({"meta", "title", "script", "time", "base"})
_WANTED = (
    'meta, title, script, time, base, [hidden], [style*="none" i][style*="display" i],'
    ' [style*="hidden" i][style*="visibility" i], .sortkey, .hidden, .d-none'
)

Attributes = dict[str, str | None]


@dataclass(slots=True)
class Survey:
    metadata: dict[str, list[LexborNode]] = field(default_factory=lambda: defaultdict(list))
    """By tag."""
    maybe_hidden: list[tuple[LexborNode, Attributes]] = field(default_factory=list)


def survey(tree: LexborHTMLParser) -> Survey:
    found = Survey()
    for node in _notable_elements(tree.root) if tree.root else ():
        tag, attributes = node.tag or "", node.attributes
        if tag in _METADATA_TAGS:
            found.metadata[tag].append(node)
        style = (attributes.get("style") or "").lower()
        if "display" in style or "hidden" in style or "class" in attributes or "hidden" in attributes:
            found.maybe_hidden.append((node, attributes))
    return found


@compiled("notable_elements")
def _notable_elements(root: LexborNode) -> list[LexborNode]:
    """In document order. A few too many do no harm."""
    # A node is listed once for each selector that it matches; `:is()` would prevent that, but is slower.
    return list({node.mem_id: node for node in root.css(_WANTED)}.values())
