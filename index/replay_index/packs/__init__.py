"""A snapshot and its runs as one reproducible file: a tar archive in a zstd stream. See docs/sharing.md."""

from replay_index.packs.contents import Contents, PackError
from replay_index.packs.packing import pack
from replay_index.packs.unpacking import unpack

__all__ = ["Contents", "PackError", "pack", "unpack"]
