"""Verification, strategies and review: three aids for wide search. See docs/aids.md."""
