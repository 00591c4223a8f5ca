"""Python's cycle collector, tuned for a process that replay has to itself."""

import gc

_ALLOCATIONS_PER_COLLECTION = 50_000


def collect_rarely() -> None:
    """Pages and requests leave next to no cycles, while each collection would walk all the imported modules."""
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
