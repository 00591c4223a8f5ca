# Twins of the passes that look at every tag of a page, in html/guard.py, survey.py, tags.py and tables/reading.py.

from libc.string cimport memchr


cdef extern from "strings.h":
    int strncasecmp(const char *, const char *, size_t)


cdef size_t TR = tag_id("tr"), TD = tag_id("td"), TH = tag_id("th")
cdef size_t META = tag_id("meta"), TITLE = tag_id("title"), SCRIPT = tag_id("script")
cdef size_t TIME = tag_id("time"), BASE = tag_id("base")


def count_tags(bytes html not None):
    cdef Py_ssize_t tags = 0, ends = 0, formatting = 0, roots = 0
    cdef const char *at = html
    cdef const char *end = at + len(html)
    # Bytes end with a NUL, at which every look ahead stops.
    while at := <const char *>memchr(at, b"<", end - at):
        at += 1
        tags += 1
        if at[0] == b"/":
            ends += 1
        elif opens(at, "body") or opens(at, "html"):
            roots += 1
        else:
            formatting += (
                opens(at, "b") or opens(at, "big") or opens(at, "code") or opens(at, "em") or opens(at, "font")
                or opens(at, "i") or opens(at, "s") or opens(at, "small") or opens(at, "strike")
                or opens(at, "strong") or opens(at, "tt") or opens(at, "u")
            )
    return tags, ends, formatting, roots


cdef inline bint opens(const char *at, const char *name) noexcept:
    """Whether this name stands here in either case, and a space or a slash after it."""
    while name[0] and at[0] | 0x20 == name[0]:
        at, name = at + 1, name + 1
    return not name[0] and (is_blank(at) or at[0] == c"/")


def has_single_quoted_end(bytes html not None):
    cdef const char *start = html
    cdef const char *end = start + len(html)
    cdef const char *at = start
    cdef bint opens_value
    while at := <const char *>memchr(at, c"'", end - at):
        opens_value = at > start and (at[-1] == c"=" or (is_blank(at - 1) and follows_equals(at - 1, start)))
        at += 1
        while opens_value and at < end and at[0] not in b"'>":
            at += 1
        if opens_value and at[0] == c">":
            return True
    return False


cdef inline bint is_blank(const char *at) noexcept:
    return at[0] in b" \t\n\r\f\v"


cdef inline bint follows_equals(const char *at, const char *start) noexcept:
    """Or may do so, further back."""
    return at == start or at[-1] == c"=" or is_blank(at - 1)


def holds_any(LexborNode root not None, tags):
    cdef Node *node = root.node
    while node := following(node, root.node):
        if node.type == ELEMENT and node.tag in tags:
            return True
    return False


def notable_elements(LexborNode root not None):
    cdef list found = []
    cdef Node *node = root.node
    while node:
        if node.type == ELEMENT and (node.tag in (META, TITLE, SCRIPT, TIME, BASE) or may_be_hidden(node)):
            found.append(wrap(node, root))
        node = following(node, root.node)
    return found


cdef bint may_be_hidden(Node *element) noexcept:
    cdef Bytes name, value
    cdef void *each = first_attribute(element)
    while each:
        name.data = attribute_name(each, &name.size)
        if equals(name, "hidden"):
            return True
        if equals(name, "style") or equals(name, "class"):
            value.data = attribute_value(each, &value.size)
            if contains(value, "hidden") or contains(value, "none") or contains(value, "sortkey"):
                return True
        each = next_attribute(each)
    return False


cdef inline bint contains(Bytes text, const char *word) noexcept:
    """In either case."""
    cdef size_t at, size = strlen(word)
    for at in range(text.size - size + 1 if text.data and text.size >= size else 0):
        if text.data[at] | 0x20 == word[0] and strncasecmp(text.data + at, word, size) == 0:
            return True
    return False


def read_rows(LexborNode group not None, table):
    cdef list cells = table.cells, rows = table.rows
    cdef Py_ssize_t start
    cdef Bytes colspan, rowspan
    cdef Node *cell
    cdef Node *row = group.node.first_child
    while row:
        if row.tag == TR:
            start, cell = len(cells), row.first_child
            while cell:
                if cell.tag == TH:
                    table.headers.add(len(cells))
                if cell.tag == TH or cell.tag == TD:
                    colspan, rowspan = attribute(cell, "colspan"), attribute(cell, "rowspan")
                    if colspan.data or rowspan.data:
                        table.spanning[len(cells)] = (decode(colspan), decode(rowspan))
                    cells.append(wrap(cell, group))
                cell = cell.next
            rows.append(range(start, len(cells)))
        row = row.next
