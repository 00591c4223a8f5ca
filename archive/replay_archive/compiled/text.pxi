# Twins of the passes over a text's characters, in html/marks.py and markdown.py.

from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.unicode cimport PyUnicode_4BYTE_KIND, PyUnicode_AsUCS4, PyUnicode_FromKindAndData

ctypedef unsigned int Code

cdef enum:
    CLOSE = 0
    RARE_STAND_INS = 0xD800
    BACKSLASH = 0xD85C
    BREAK = 0xD900
    EMPHASIS = 0xD903


@cython.final
@cython.freelist(4)
cdef class Codes:
    """A text as an array of code points. `put` and `put_all` need room that `reserve` has made."""

    cdef Code *data
    cdef Py_ssize_t size, room

    def __dealloc__(self):
        PyMem_Free(self.data)

    cdef inline int reserve(self, Py_ssize_t more) except -1:
        cdef void *larger
        if self.size + more >= self.room:
            if not (larger := PyMem_Realloc(self.data, (2 * self.size + more + 1) * sizeof(Code))):
                raise MemoryError
            self.data, self.room = <Code *>larger, 2 * self.size + more + 1
        return 0

    cdef inline void put(self, Code code) noexcept:
        self.data[self.size] = code
        self.size += 1

    cdef inline void put_all(self, const Code *data, Py_ssize_t size) noexcept:
        memcpy(self.data + self.size, data, size * sizeof(Code))
        self.size += size

    cdef int extend(self, str text) except -1:
        """Leaves a NUL after the last, so that it is safe to look one ahead."""
        self.reserve(len(text))
        PyUnicode_AsUCS4(text, <Py_UCS4 *>(self.data + self.size), len(text) + 1, True)
        self.size += len(text)
        return 0

    cdef inline str between(self, Py_ssize_t start, Py_ssize_t end):
        return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, self.data + start, end - start) if end > start else ""


cdef Codes codes_of(str text):
    cdef Codes codes = Codes.__new__(Codes)
    codes.extend(text)
    return codes


# Most characters are copied as they are, and a table tells that with no branch for the processor to mispredict.
cdef bint[128] is_plain
for _code in range(0x20, 0x7F):
    is_plain[_code] = chr(_code) not in "*`\\(!<"


def finish(str block not None):
    cdef Codes codes = codes_of(block), out = Codes.__new__(Codes)
    cdef Code *at = codes.data
    cdef Code *end = drop_unseen(at, at + codes.size)
    cdef Code *closing = NULL
    cdef Code *run
    cdef int stars = 0
    while at < end:
        run = at
        while at[0] < 128 and is_plain[at[0]]:
            at += 1
        out.reserve(end - run + 4)
        out.put_all(run, at - run)
        if at == end:
            break
        if at[0] != EMPHASIS:
            put_finished(out, at, at[-1] if at != codes.data else 0)
        else:
            if at != closing:
                closing = at + 1
                while closing < end and closing[0] != EMPHASIS:
                    closing += 1
                stars = 0 if closing == end else count_stars(at[-1] if at != codes.data else 0, at[1], closing[1])
                at += at + 1 < closing < end  # past the digit
            for _ in range(stars):
                out.put(c"*")
        at += 1
    return out.between(0, out.size)


cdef inline void put_finished(Codes out, const Code *at, Code before) noexcept:
    cdef Code code = at[0]
    if code == BREAK:
        for code in b"<br>":
            out.put(code)
    elif RARE_STAND_INS <= code < BREAK:
        out.put(code - RARE_STAND_INS)
    elif code == CLOSE:
        out.put(c"]")
    else:
        if (
            code in b"*`\\"
            or (code == c"(" and before == c"]")
            or (code == c"!" and at[1] == c"[")
            or (code == c"<" and at[1] == c"b" and at[2] == c"r" and at[3] == c">")
        ):
            out.put(c"\\")
        out.put(code)


cdef Code *drop_unseen(Code *at, Code *end) noexcept:
    """Returns the new end, which holds a NUL."""
    cdef Code *out = at
    while at < end:
        if 0x20 <= at[0] < 0x7F or not is_unseen(at[0]):
            out[0], out = at[0], out + 1
        at += 1
    out[0] = 0
    return out


cdef inline bint is_unseen(Code code) noexcept:
    """For all but printable ASCII."""
    if code < 0xA0:
        return code not in (CLOSE, 9, 10)
    return (
        code in (0xAD, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF, 0xFFFE, 0xFFFF)
        or 0x202A <= code <= 0x202E
        or 0x2066 <= code <= 0x2069
    )


cdef inline int count_stars(Code before, Code digit, Code after) noexcept:
    if is_letter(before) or is_letter(after) or after == EMPHASIS:
        return 0
    return 1 if digit == c"1" else 2


cdef inline bint is_letter(Code code) noexcept:
    return c"0" <= code <= c"9" or c"a" <= code | 0x20 <= c"z" or 0xC0 <= code <= 0x1FFF or 0x3040 <= code <= 0xD7A3


def without_targets(str text not None):
    cdef Codes codes = codes_of(text)
    cdef Code *end = unlink(codes.data, codes.data + codes.size, True)
    return codes.between(0, unlink(codes.data, end, False) - codes.data)


cdef Code *unlink(Code *at, Code *end, bint images) noexcept:
    """Leaves only the label of each image, or of each link. Returns the new end, which holds a NUL."""
    cdef Code *out = at
    cdef Code *label_end
    cdef Code *target_end
    cdef Code opening = c"!" if images else c"["
    while at < end:
        if at[0] == opening and at[images] == c"[":
            label_end = end_of_label(at + images + 1, end)
            if label_end and (target_end := end_of_target(label_end + 2, end)):
                at += images + 1
                while at < label_end:
                    out[0], out, at = at[0], out + 1, at + 1
                at = target_end + 1
                continue
        out[0], out, at = at[0], out + 1, at + 1
    out[0] = 0
    return out


cdef Code *end_of_label(Code *at, Code *end) noexcept:
    """The `](` that ends it, or NULL."""
    while at < end and at[0] not in b"[]\n":
        if at[0] == c"\\" and (at + 1 == end or at[1] == c"\n"):
            return NULL
        at += 2 if at[0] == c"\\" else 1
    return at if at[0] == c"]" and at[1] == c"(" else NULL


cdef Code *end_of_target(Code *at, Code *end) noexcept:
    """The `)` that ends it, or NULL. Parentheses within it come in pairs, and do not nest."""
    cdef bint in_pair = False
    while at < end:
        if at[0] <= c")":
            if at[0] == c")" and not in_pair:
                return at
            if at[0] in b" \t\n" or (at[0] == c"(" and in_pair):
                return NULL
            in_pair ^= at[0] in b"()"
        at += 1
    return NULL
