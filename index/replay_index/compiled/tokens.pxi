# The twin of `tokenize_folded` in v1/analysis.py, with a function for each branch of `_TOKEN`.
# Text is UTF-8 with a NUL at its end, at which every look ahead stops.

from replay_index.v1.analysis import stem

cdef enum:
    MAX_WORD_CHARS = 64


cdef int tokenize(bytes folded, Terms terms) except -1:
    cdef Text at = folded
    cdef Text end
    while at[0]:
        if is_unspaced(at):
            at = add_unspaced(at, terms)
        elif (end := end_of_initials(at)) != at:
            at = add_initials(at, end, terms)
        elif (end := end_of_symbolic(at)) != at:
            terms.add_word(at, end)
            at = end
        elif is_letter(at) or is_digit(at):
            at = add_written_word(at, terms)
        else:
            at += 1
    return 0


cdef inline Text after(Text at) noexcept:
    return at + (1 if at[0] < 0x80 else 2 if at[0] < 0xE0 else 3 if at[0] < 0xF0 else 4)


cdef inline bint is_digit(Text at) noexcept:
    return c"0" <= at[0] <= c"9"


cdef inline bint is_latin(Text at) noexcept:
    return c"a" <= at[0] <= c"z"


cdef inline bint is_letter(Text at) noexcept:
    return is_latin(at) if at[0] < 0x80 else not is_unspaced(at)


cdef inline bint is_unspaced(Text at) noexcept:
    if at[0] < 0xE0:
        return False
    if at[0] >= 0xF0:
        return at[0] == 0xF0 and at[1] >= 0xA0
    cdef uint32_t code = (at[0] & 0x0F) << 12 | (at[1] & 0x3F) << 6 | at[2] & 0x3F
    return (
        0x4E00 <= code <= 0x9FFF or 0x3400 <= code <= 0x4DBF or 0xF900 <= code <= 0xFAFF
        or 0x3005 <= code <= 0x3007 or 0x3041 <= code <= 0x30FA or 0x30FC <= code <= 0x30FF or 0xAC00 <= code <= 0xD7A3
        or 0xE01 <= code <= 0xE3A or 0xE40 <= code <= 0xE4E or 0xE81 <= code <= 0xECD
        or 0x1000 <= code <= 0x103F or 0x1780 <= code <= 0x17D3
    )


cdef Text add_unspaced(Text at, Terms terms) except NULL:
    while is_unspaced(at):
        terms.add_word(at, after(at))
        if is_unspaced(after(at)):
            terms.add_compound(at, after(after(at)))
        at = after(at)
    return at


cdef Text end_of_initials(Text start) noexcept:
    cdef Text at = start + 1
    while is_latin(start) and at[0] == c"." and is_latin(at + 1) and not is_letter(at + 2):
        at += 2
    return start if at == start + 1 else at


cdef Text add_initials(Text start, Text end, Terms terms) except NULL:
    cdef Py_ssize_t at
    for at in range(0, end - start, 2):
        terms.add_word(start + at, start + at + 1)
        if at < 2 * MAX_WORD_CHARS:
            terms.compounds.add(start + at, 1)
    terms.compounds.add(b" ", 1)
    return end


cdef Text end_of_symbolic(Text start) noexcept:
    cdef Text at = start
    while is_latin(at) and at < start + 12:
        at += 1
    if at > start and at[0] == c"+" and at[1] == c"+":
        return at + 2
    return at + 1 if at == start + 1 and at[0] in b"+#" and not (is_latin(at + 1) or is_digit(at + 1)) else start


cdef Text add_written_word(Text start, Terms terms) except NULL:
    cdef Text end = start
    cdef Text last = start
    while is_letter(end) or is_digit(end):
        last = end
        if is_digit(end):
            end = end_of_number(end)
            add_number(last, end, terms)
        else:
            while is_letter(end):
                end = after(end)
            add_stem(last, shortened(last, end), terms)
    if last != start:
        add_without_commas(start, end, terms)
    if (version_end := second_dot(last, end)) != end:
        terms.add_compound(last, shortened(last, version_end))
    return end + 2 if end[0] == c"'" and end[1] == c"s" and not is_letter(end + 2) else end


cdef Text end_of_number(Text start) noexcept:
    cdef Text at = end_of_digits(start)
    if at - start <= 3 and is_thousands(at):
        while is_thousands(at):
            at += 4
        return end_of_digits(at + 1) if at[0] == c"." and is_digit(at + 1) else at
    while at[0] == c"." and is_digit(at + 1):
        at = end_of_digits(at + 1)
    return at


cdef inline bint is_thousands(Text at) noexcept:
    return at[0] == c"," and is_digit(at + 1) and is_digit(at + 2) and is_digit(at + 3) and not is_digit(at + 4)


cdef inline Text end_of_digits(Text at) noexcept:
    while is_digit(at):
        at += 1
    return at


cdef Text second_dot(Text at, Text end) noexcept:
    cdef int dots = 0
    while at < end and (dots := dots + (at[0] == c".")) < 2:
        at += 1
    return at


cdef inline Text shortened(Text at, Text end) noexcept:
    for _ in range(MAX_WORD_CHARS):
        if at == end:
            break
        at = after(at)
    return at


cdef int add_number(Text start, Text end, Terms terms) except -1:
    cdef bytes number = start[: end - start].replace(b",", b"")
    return terms.add_word(number, shortened(number, <Text>number + len(number)))


cdef int add_without_commas(Text start, Text end, Terms terms) except -1:
    cdef bytes compound = start[: end - start].replace(b",", b"")
    return terms.add_compound(compound, shortened(compound, <Text>compound + len(compound)))


cdef int add_stem(Text start, Text end, Terms terms) except -1:
    if end - start <= 2 or end[-1] not in b"cdegilmnrsty":
        return terms.add_word(start, end)
    cdef bytes stemmed = stem(start[: end - start].decode()).encode()
    return terms.add_word(stemmed, <Text>stemmed + len(stemmed))
