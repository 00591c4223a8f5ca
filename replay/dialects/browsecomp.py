"""BrowseComp-Plus's MCP tools, `search` and `get_document`. A page with no id of its own goes by its URL."""

import json
from collections.abc import Mapping
from typing import Any

from replay.server.params import Params
from replay_archive.errors import UsageError
from replay_index.results import PageMiss
from replay_index.tools import ToolReply
from replay_index.visit import Visit

RESULTS = 5
# About the 512 tokens at which the benchmark's own server cuts.
SNIPPET_CHARS = 2000
_TOOLS = {
    "search": (
        "query",
        f"Find the {RESULTS} documents that best match a query. Gives each one's docid, score and snippet.",
    ),
    "get_document": ("docid", "Get the whole text of the document with this docid."),
}


class BrowseCompTools:
    def __init__(self, visit: Visit) -> None:
        self._visit = visit

    def schemas(self) -> list[dict[str, Any]]:
        return [
            {
                "function": {
                    "name": name,
                    "description": description,
                    "parameters": {
                        "type": "object",
                        "properties": {argument: {"type": "string"}},
                        "required": [argument],
                    },
                }
            }
            for name, (argument, description) in _TOOLS.items()
        ]

    def call(self, name: str, arguments: Mapping[str, object]) -> ToolReply:
        if name not in _TOOLS:
            raise UsageError(f"There is no tool named {name[:40]!r}. Use one of: {', '.join(_TOOLS)}.")
        value = Params(arguments).required(_TOOLS[name][0])
        result = self._search(value) if name == "search" else self._document(value)
        return ToolReply(json.dumps(result, ensure_ascii=False, indent=2), False)

    def _search(self, query: str) -> object:
        hits = self._visit.search(query, RESULTS, snippet_chars=SNIPPET_CHARS)
        return [
            {"docid": hit.docid or hit.url, "score": hit.score, "snippet": f"{hit.title}\n{hit.snippet}"}
            for hit in hits
        ]

    def _document(self, docid: str) -> object:
        try:
            page = self._visit.page(self._visit.snapshot.url_of(docid) or docid)
        except PageMiss:
            return None
        return {"docid": docid, "text": f"{page.title}\n{page.markdown}"}
