# The twin of `_analyse` in v1/sketch.py.

from libc.stdint cimport uint64_t
from libc.string cimport memcmp

from replay_index.v1.folding import fold

cdef enum:
    SLOT_BITS = 17
    SLOT_BYTES = 60

# What a recent chunk gave: the chunk, then its words, compounds and symbols. Each chunk has one slot that it may take,
# so memory is fixed and no page can make a look-up slow.
cdef struct Slot:
    unsigned char chunk, words, compounds, sketch
    unsigned char[SLOT_BYTES] data

cdef Slot[1 << SLOT_BITS] slots


def analyse(bytes spaced not None):
    cdef Text at = spaced
    cdef Text stop = at + len(spaced)
    cdef Text start
    cdef Text end
    cdef Terms terms = Terms()
    while at < stop:
        start = at
        while at[0] > c" ":
            at += 1
        end = at
        if at < stop:
            end -= end > start and end[-1] == c","
            end -= end > start and end[-1] == c"."
        if end > start:
            add_chunk(start, end - start, terms)
        if at[0] == c"\n":
            terms.end_line()
        at += 1
    return (
        terms.words.data[: terms.words.size],
        terms.compounds.data[: terms.compounds.size],
        terms.sketch.data[: terms.sketch.size],
    )


cdef inline int add_chunk(Text chunk, size_t size, Terms terms) except -1:
    cdef uint64_t mixed = 0
    cdef unsigned char byte
    for byte in chunk[: min(size, SLOT_BYTES)]:
        mixed = (mixed ^ byte) * 0x9E3779B97F4A7C15ULL
    cdef Slot *slot = &slots[mixed >> (64 - SLOT_BITS)]
    if slot.chunk != size or memcmp(slot.data, chunk, size) != 0:
        return add_new_chunk(chunk[:size], terms, slot)
    terms.words.add(slot.data + size, slot.words)
    if slot.compounds:
        terms.compounds.add(slot.data + size + slot.words, slot.compounds)
    return terms.sketch.add(slot.data + size + slot.words + slot.compounds, slot.sketch)


cdef int add_new_chunk(bytes chunk, Terms terms, Slot *slot) except -1:
    cdef size_t size = len(chunk)
    cdef size_t words = terms.words.size, compounds = terms.compounds.size, sketch = terms.sketch.size
    tokenize(chunk if chunk.isascii() else fold(chunk.decode()).encode(), terms)
    words, compounds, sketch = terms.words.size - words, terms.compounds.size - compounds, terms.sketch.size - sketch
    if size + words + compounds + sketch <= SLOT_BYTES:
        slot.chunk, slot.words, slot.compounds, slot.sketch = size, words, compounds, sketch
        memcpy(slot.data, <Text>chunk, size)
        memcpy(slot.data + size, terms.words.data + terms.words.size - words, words)
        memcpy(slot.data + size + words, terms.compounds.data + terms.compounds.size - compounds, compounds)
        memcpy(slot.data + size + words + compounds, terms.sketch.data + terms.sketch.size - sketch, sketch)
    return 0
