# The twin of html/line.py. Its pieces lie end to end in one array, so that no string is made for each.


cdef inline bint is_space(Code code) noexcept:
    return not 0x20 < code < 0x85 and (<Py_UCS4>code).isspace()


@cython.final
cdef class Line:
    cdef public Py_ssize_t link_characters, markup_characters, breaks
    cdef public bint in_link, emphasised
    cdef Codes codes, target, taken
    cdef Codes starts  # where in `codes` each piece begins
    cdef Py_ssize_t link_start

    def __cinit__(self):
        self.codes, self.target, self.taken, self.starts = codes_of(""), codes_of(""), codes_of(""), codes_of("")

    def __len__(self):
        return self.starts.size

    cdef inline Py_ssize_t start_of(self, Py_ssize_t piece) noexcept:
        return self.starts.data[piece] if 0 <= piece < self.starts.size else self.codes.size

    cdef inline int begin_piece(self, Py_ssize_t room) except -1:
        self.starts.reserve(1)
        self.starts.put(self.codes.size)
        return self.codes.reserve(room)

    cdef inline void cut(self, Py_ssize_t piece) noexcept:
        if 0 <= piece < self.starts.size:
            self.codes.size, self.starts.size = self.starts.data[piece], piece

    def add(self, str text not None):
        self.begin_piece(0)
        self.codes.extend(text)

    cdef inline int add_bytes(self, Bytes text) except -1:
        self.begin_piece(0)
        return extend_with_bytes(self.codes, text)

    def insert(self, Py_ssize_t place, str text not None):
        later = [self.take(piece) for piece in reversed(range(place, self.starts.size))]
        for piece in (text, *reversed(later)):
            self.add(piece)

    def characters_since(self, Py_ssize_t start):
        return self.codes.size - self.start_of(start)

    cpdef str text_since(self, Py_ssize_t start):
        return self.codes.between(self.start_of(start), self.codes.size)

    def character_before(self, Py_ssize_t start):
        cdef Py_ssize_t end = self.start_of(start)
        cdef Py_ssize_t first = max(self.start_of(start - 1), end - 2)
        while end > first and self.codes.data[end - 1] == EMPHASIS:
            end -= 1
        return self.codes.between(max(first, end - 1), end)

    def take(self, Py_ssize_t start):
        text = self.text_since(start)
        self.cut(start)
        return text

    def open_link(self, str target not None):
        self.target.size = 0
        self.target.extend(target)
        self.in_link, self.link_start = True, self.starts.size

    cpdef int close_link(self) except -1:
        self.write_link()
        self.in_link = False
        return 0

    cpdef int emphasise(self, Py_ssize_t start, Py_UCS4 stars) except -1:
        cdef Span inner = self.reopen(start)
        if inner.start == inner.end:
            return self.put_taken(Span(0, self.taken.size))
        self.put_space_if(inner.start > 0)
        self.codes.put(EMPHASIS)
        self.codes.put(stars)
        self.put_taken(inner)
        self.codes.put(EMPHASIS)
        return self.put_space_if(inner.end < self.taken.size)

    cpdef int break_within_cell(self) except -1:
        self.breaks += 1
        if self.in_link:
            self.write_link()
            self.link_start = self.starts.size + 1
        self.begin_piece(1)
        self.codes.put(BREAK)
        return 0

    def end(self):
        return self.codes.between(0, self.end_in_place())

    cpdef str end_cell(self):
        cdef Py_ssize_t size = self.end_in_place()
        cdef Codes out = self.taken
        cdef Code code, last = BREAK
        out.size = 0
        out.reserve(2 * size)
        for code in self.codes.data[:size]:
            if code == c"|":
                out.put(BACKSLASH)
            if (last == BREAK) & ((code == BREAK) | (code == c" ")):
                continue
            out.size -= (code == BREAK) & (last == c" ")
            out.put(code)
            last = code
        return out.between(0, out.size - (last == BREAK))

    cdef Py_ssize_t end_in_place(self) except -1:
        """Returns the size of the squeezed text, which lies in `codes` until more is added."""
        self.breaks += 1
        if self.in_link and self.starts.size:
            self.write_link()
            self.link_start = 0
        cdef Code *first = self.codes.data
        cdef Code *out = first
        cdef Code code
        cdef bint after_space = True
        for code in first[: self.codes.size]:
            if not 0x20 <= code < 0x85 and is_space(code):
                code = c" "
            out[0] = code
            out += (code != c" ") | (not after_space)
            after_space = code == c" "
        self.cut(0)
        return out - first - (out != first and out[-1] == c" ")

    cdef int write_link(self) except -1:
        cdef Span label = self.reopen(self.link_start)
        cdef Py_ssize_t size = label.end - label.start
        cdef Code code
        self.link_characters += size
        if not (size and self.target.size):
            is_permalink = size == 1 and self.taken.data[label.start] in (0xB6, 0xF0C1)
            return 0 if is_permalink else self.put_taken(Span(0, self.taken.size))
        self.markup_characters += self.target.size + 4
        self.codes.reserve(2 * size + self.target.size + 6)
        self.put_space_if(label.start > 0)
        self.codes.put(c"[")
        for code in self.taken.data[label.start : label.end]:
            if code in b"[]":
                self.codes.put(BACKSLASH)
            self.codes.put(code)
        self.codes.put(CLOSE)
        self.codes.put(c"(")
        self.codes.put_all(self.target.data, self.target.size)
        self.codes.put(c")")
        self.target.size = 0
        return self.put_space_if(label.end < self.taken.size)

    cdef Span reopen(self, Py_ssize_t start) except *:
        """Moves the pieces from `start` on to `taken`, and begins one with room for them and five more codes.

        Returns the part of `taken` that has no white space at its ends.
        """
        cdef Py_ssize_t at = self.start_of(start)
        cdef Span inner = Span(0, self.codes.size - at)
        self.taken.size = 0
        self.taken.reserve(inner.end)
        self.taken.put_all(self.codes.data + at, inner.end)
        self.cut(start)
        self.begin_piece(inner.end + 5)
        while inner.start < inner.end and is_space(self.taken.data[inner.start]):
            inner.start += 1
        while inner.start < inner.end and is_space(self.taken.data[inner.end - 1]):
            inner.end -= 1
        return inner

    cdef inline int put_taken(self, Span part) noexcept:
        self.codes.put_all(self.taken.data + part.start, part.end - part.start)
        return 0

    cdef inline int put_space_if(self, bint wanted) noexcept:
        if wanted:
            self.codes.put(c" ")
        return 0


cdef struct Span:
    Py_ssize_t start, end


cdef inline int extend_with_bytes(Codes codes, Bytes text) except -1:
    """Takes UTF-8, which is mostly ASCII."""
    cdef const unsigned char *data = <const unsigned char *>text.data
    cdef unsigned char bits = 0
    cdef size_t at
    codes.reserve(text.size)
    cdef Code *out = codes.data + codes.size
    for at in range(text.size):
        out[at] = data[at]
        bits |= data[at]
    if bits >= 0x80:
        return codes.extend(decode(text))
    codes.size += text.size
    return 0
