"""The search folder is a cache: probe queries check it, and it can be made again from the stored pages."""

import json
import logging
import os
import tempfile
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from replay_index.blobs import digest_of
from replay_index.catalog import Catalog
from replay_index.manifest import Manifest
from replay_index.results import Filters
from replay_index.v1.engine import Engine
from replay_index.v1.entries import prepare
from replay_index.v1.indexing import write_search

SEARCH_FOLDER = "search"
_log = logging.getLogger("replay")


def run_probes(engine: Engine, queries: Iterable[str]) -> dict[str, str]:
    """Scores are left out, since their last bit depends on the machine's C library."""
    results = {query: engine.search(query, Filters(), 10, 0, 400) for query in queries}
    return {
        query: digest_of(json.dumps([[hit.url, hit.snippet] for hit in hits]).encode())
        for query, hits in results.items()
    }


def open_if_sound(folder: Path, manifest: Manifest) -> Engine | None:
    try:
        engine = Engine(folder)
        return engine if run_probes(engine, manifest.probes) == manifest.probes else None
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # damaged files make tantivy panic, and a panic is not an Exception
        return None


def open_engine(snapshot: Path, manifest: Manifest, catalog: Catalog) -> Engine:
    if engine := open_if_sound(snapshot / SEARCH_FOLDER, manifest):
        return engine
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "replay")
    cached = home / f"{digest_of(manifest.snapshot_id.encode())[-32:]}-tantivy-{version('tantivy')}"
    if engine := open_if_sound(cached, manifest):
        return engine
    _log.warning("The search files of %s are missing or fail their probes. Making them again in %s.", snapshot, cached)
    home.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home) as scratch:
        fresh = Path(scratch, SEARCH_FOLDER)
        write_search(fresh, ((each, prepare(catalog.document(each))) for each in catalog.in_search_order()))
        engine = Engine(fresh)
        try:
            if cached.exists():
                cached.rename(Path(scratch, "unsound"))
            fresh.rename(cached)
        except OSError:
            pass  # another process has just made the same files
    if run_probes(engine, manifest.probes) != manifest.probes:
        _log.warning("Here %s ranks pages differently than where it was built. Run `replay verify`.", snapshot)
    return engine
