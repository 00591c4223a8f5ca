# The twin of the walk in html/inline.py. Text, links and emphasis are written here, and every other element goes to
# its Python handler.

cdef size_t A = tag_id("a"), B = tag_id("b"), STRONG = tag_id("strong"), I = tag_id("i"), EM = tag_id("em")
cdef size_t MAX_TARGET = 2000

cdef bint[256] is_safe_in_target
for _byte in range(128):
    is_safe_in_target[_byte] = chr(_byte).isalnum() or chr(_byte) in "_%/:?&=+,;~@!$'.-"


@cython.final
cdef class Walk:
    cdef object writer, targets
    cdef LexborNode relative
    cdef Line line
    cdef dict handlers
    cdef Codes scheme, origin
    cdef list handled, visits  # the open elements that Python handles, and their handlers
    cdef Node *link  # the open link and emphasis; neither nests
    cdef Node *emphasis
    cdef Py_ssize_t emphasis_start, emphasis_breaks

    def __cinit__(self, writer, LexborNode relative not None):
        self.writer, self.relative, self.handled, self.visits = writer, relative, [], []
        self.line, self.handlers, self.targets = <Line?>writer.line, <dict?>writer._handlers, writer._targets
        self.scheme = codes_of(<str?>self.targets._scheme)
        self.origin = codes_of(<str?>self.targets._origin if self.targets._has_short_origin else "")

    cdef int write(self, Node *root) except -1:
        cdef Node *parent = root
        cdef Node *node = root.first_child
        cdef Bytes text
        while node or parent != root:
            if not node:
                self.leave(parent)
                node, parent = parent.next, parent.parent
            elif node.type == TEXT:
                text = text_of(node)
                if text.size and (self.line.starts.size or not equals(text, "\n")):
                    self.line.add_bytes(text)
                node = node.next
            elif self.enter(node):
                node, parent = node.first_child, node
            else:
                node = node.next
        return 0

    cdef bint enter(self, Node *node) except -1:
        """Whether the element's children are to be written."""
        cdef Line line = self.line
        cdef Bytes href
        if node.tag == A:
            if node.first_child and not line.in_link and (href := attribute(node, "href")).data:
                self.set_target(line.target, href)
                self.link, line.in_link, line.link_start = node, True, line.starts.size
        elif node.tag in (B, STRONG, I, EM):
            if not line.emphasised:
                self.emphasis, line.emphasised = node, True
                self.emphasis_start, self.emphasis_breaks = line.starts.size, line.breaks
        elif (handler := self.handlers.get(node.tag)) is not None:
            element = wrap(node, self.relative)
            if (visit := handler(self.writer, element)) is None:
                return False
            next(visit)
            self.handled.append(element)
            self.visits.append(visit)
        return True

    cdef int leave(self, Node *node) except -1:
        if node == self.link:
            self.link = NULL
            self.line.close_link()
        elif node == self.emphasis:
            self.emphasis, self.line.emphasised = NULL, False
            if self.emphasis_breaks == self.line.breaks:
                self.line.emphasise(self.emphasis_start, "2" if node.tag in (B, STRONG) else "1")
        elif self.handled and (<LexborNode>self.handled[len(self.handled) - 1]).node == node:
            self.handled.pop()
            next(self.visits.pop(), None)
        return 0

    cdef int set_target(self, Codes target, Bytes href) except -1:
        """Asks `Targets` unless the href is an anchor, or a plain path that only needs a prefix."""
        target.size = 0
        if not href.size or href.data[0] == b"#":
            return 0
        cdef Codes prefix = self.scheme if href.size > 1 and href.data[1] == b"/" else self.origin
        if not (self.origin.size and prefix.size + href.size <= MAX_TARGET and is_plain_path(href)):
            return target.extend(<str?>self.targets[decode(href)])
        target.reserve(prefix.size)
        target.put_all(prefix.data, prefix.size)
        return extend_with_bytes(target, href)


cdef bint is_plain_path(Bytes href) noexcept:
    cdef int parentheses = 0
    cdef size_t at
    if href.data[0] != b"/":
        return False
    for at in range(1, href.size):
        if is_safe_in_target[<unsigned char>href.data[at]]:
            if href.data[at] == b"." and href.data[at - 1] == b"/":
                return False
        elif parentheses < 2 and href.data[at] == (c")" if parentheses else c"("):
            parentheses += 1
        else:
            return False
    return parentheses != 1


def write(writer, LexborNode parent not None):
    Walk(writer, parent).write(parent.node)


def cell_texts(writer, list cells not None):
    cdef list texts = []
    cdef Walk walk = Walk(writer, cells[0]) if cells else None
    for cell in cells:
        walk.write((<LexborNode?>cell).node)
        texts.append(walk.line.end_cell())
    return texts
