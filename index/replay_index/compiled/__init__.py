"""Compiled twins of the loops that touch every word of a page."""

from pathlib import Path

from replay_archive.twins import Twins

compiled = Twins(__name__, Path(__file__).parent)
