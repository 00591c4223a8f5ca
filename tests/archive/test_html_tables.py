import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replay_archive.markdown import Table, is_rule, parse_blocks, strip_markup
from tests.support.pages import full, link_list, paragraphs


def table(rows):
    (block,) = parse_blocks(strip_markup(full(f"<table>{rows}</table>")))
    return block


def test_merged_and_empty_cells_keep_columns_aligned():
    assert full(
        "<table><caption>Films</caption><tr><th>Year<th>Role<th>Title"
        "<tr><td rowspan=2>1999<td><td>First<tr><td>Lead<td>Second<tr><td>2001<td colspan=2>None</table>"
    ) == (
        "Table: Films\n\n| Year | Role | Title |\n| --- | --- | --- |\n"
        "| 1999 |  | First |\n| 1999 | Lead | Second |\n| 2001 | None | None |"
    )


def test_stacked_headers_are_joined():
    rows = "<tr><th rowspan=2>Year<th colspan=2>Chart<tr><th>UK<th>US<tr><td>1969<td>60<td>7"
    assert table(rows) == Table("", ["Year", "Chart / UK", "Chart / US"], [["1969", "60", "7"]])


def test_an_infobox_has_two_columns_and_no_header():
    rows = "<tr><th colspan=3>Oslo<tr><th>Country<td colspan=2>Norway<tr><td><tr><th>Founded<td colspan=2>1040"
    assert table(rows) == Table("Oslo", ["", ""], [["Country", "Norway"], ["Founded", "1040"]])


def test_an_infobox_stays_a_table_around_a_larger_one():
    inner = "<table><tr><th>Side<th>Title" + "<tr><td>A<td>A song with a long name" * 9 + "</table>"
    rows = f"<tr><th>Genre<td>Disco<tr><th>Length<td>4:45<tr><th>Label<td>RSO<tr><td colspan=2>{inner}"
    assert table(rows).rows[:2] == [["Genre", "Disco"], ["Length", "4:45"]]


@pytest.mark.parametrize("first", ["<td><b>Name</b><td><b>Age</b>", "<td>Name<td>Age"])
def test_a_header_of_plain_cells_is_recognised(first):
    assert table(f"<tr>{first}<tr><td>Ann<td>31<tr><td>Bo<td>7").header == ["Name", "Age"]


def test_pairs_of_plain_cells_have_no_header():
    assert table("<tr><td>Name<td>Ann<tr><td>Town<td>Oslo<tr><td>Age<td>31").header == ["", ""]


def test_a_note_above_the_header_becomes_a_row():
    rows = "<caption>T</caption><tr><td colspan=3>Note<tr><th>A<th>B<th>C" + "<tr><td>1<td>2<td>3" * 2
    assert table(rows) == Table("T", ["A", "B", "C"], [["Note", "", ""], ["1", "2", "3"], ["1", "2", "3"]])


def test_cells_keep_lists_breaks_and_pipes_but_not_sort_keys():
    rows = (
        "<tr><th>A<th>B<tr><td><ul><li>x<li>y</ul>z<br><td>a|b"
        '<tr><td><span style="display:none">007</span>7<td><span class=sortkey>Doe, J</span>J Doe'
    )
    assert table(rows).rows == [["x<br>y<br>z", "a|b"], ["7", "J Doe"]]


def test_the_foot_comes_last_and_spans_end_with_their_group():
    rows = "<thead><tr><th rowspan=9>A<th>B<tfoot><tr><td>sum<td>3<tbody><tr><td rowspan=0>x<td>1<tr><td>2"
    assert table(rows).rows == [["x", "1"], ["x", "2"], ["sum", "3"]]


def test_a_row_of_dashes_is_not_a_rule():
    lines = full("<table><tr><th>A<th>B<tr><td>-<td>-</table>").split("\n")
    assert [is_rule(line) for line in lines] == [False, True, False]


def test_a_layout_table_becomes_prose_and_frees_the_table_in_it():
    data = "<table><tr><th>A<th>B<tr><td>1<td>2</table>"
    markdown = full(f"<table><tr><td>Logo<td>Search<tr><td>{link_list(3)}<td>{paragraphs(4)}{data}</table>")
    assert [block for block in parse_blocks(markdown) if isinstance(block, Table)] == [
        Table("", ["A", "B"], [["1", "2"]])
    ]
    assert markdown.startswith("Logo Search\n")


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.lists(st.tuples(st.integers(1, 3), st.integers(0, 3)), min_size=2, max_size=4), min_size=1, max_size=5)
)
def test_the_cells_of_a_row_stay_on_one_line_whatever_the_spans(spans):
    rows = "".join(
        "<tr>" + "".join(f"<td colspan={c} rowspan={r}>r{y}c{x}" for x, (c, r) in enumerate(row))
        for y, row in enumerate(spans)
    )
    lines = full(f"<table><tr><th>A<th>B{rows}</table>").split("\n")
    assert len({line.count("|") for line in lines}) == 1
    for y, row in enumerate(spans):
        assert all(f"r{y}c{x}" in lines[y + 2] for x in range(len(row)))
