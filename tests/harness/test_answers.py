import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replay_harness.answers import Citation, read_answer
from tests.support.tables import make_task, markdown

TASK = make_task("k|v", "a|x", "b|y")
TABLE = markdown("k|v", "a|x", "b|y")
ONE, TWO = "https://e.test/one", "https://e.test/Two_(2)"


def table(reply, task=TASK):
    answer = read_answer(reply, task)
    return ["|".join(row) for row in (answer.header, *answer.rows)]


@pytest.mark.parametrize("task", [TASK, None])
@pytest.mark.parametrize(
    "reply",
    [
        TABLE,
        TABLE.replace("\n", "\r\n"),
        "Here it is: | k | v |\n|---|---|\n| a | x |\n| b | y |",
        "k | v\n--- | ---\na | x\nb | y",
        "| k | v |\n| a | x |\n| b | y |",
        "|k|v|\n|:-:|-|\n|a|x\n\n|b|y|",
        "Found on Foo | Bar.\n\n> | **k** | `v` |\n> |--|--|\n> | *a* | x |\n> | b | <b>y</b> |\nDone | bye | now",
        "```markdown| k | v |\n|---|---|\n| a | x |\n| b | y |```",
        "｜k｜v｜\n｜---｜---｜\n｜a｜x｜\n｜b｜y｜",
        "+---+---+\n| k | v |\n+===+===+\n| a | x |\n+---+---+\n| b | y |\n+---+---+",
        markdown("k|v", "a|x", "k|v", "|", "b|y"),
        f"## First\n{markdown('k|v', 'a|x')}\n## Second\n{markdown('k|v', 'b|y')}",
        f"Draft:\n{markdown('k|v', 'a|x')}\nFinal:\n{TABLE}",
        f"<think>{markdown('k|v', 'c|z')}</think>{TABLE}",
        f"{TABLE}\nNotes:\n{markdown('note', 'none')}",
        '[{"k": "a", "v": "x"}, {"v": "y", "k": "b"}]',
        'Here [1]:\n```json\n{"rows": [{"k": "a", "v": "x"}, {"k": "b", "v": "y"},]}\n```',
        '{"k": "a", "v": "x"}\n{"k": "b", "v": "y"}',
        '[{"k": "a", "v": "x"}, {"k": "b", "v": "y"}, {"k": "c',
        '[["k", "v"], ["a", "x"], ["b", "y"]]',
        "k,v\na,x\nb,y",
        'Sure, here it is:\n```csv\nk;v\n"a";x\n\nb;y\n```\nAnything else, just ask.',
        "k\tv\na\tx\nb\ty\n\nThat is all.",
    ],
)
def test_tables_as_models_write_them(reply, task):
    assert table(reply, task) == ["k|v", "a|x", "b|y"]


@pytest.mark.parametrize(
    "cell", ["007", "3.10", "NA", '"Heroes', '"Heroes" live', "x [1]", "5 m²", "snake_case_name", "-"]
)
def test_cells_stay_text(cell):
    assert read_answer(markdown("k|v", f"a|{cell}") + f"\n[2] {ONE}", TASK).rows == [("a", cell)]


def test_escapes_line_breaks_and_json_numbers():
    assert read_answer("|k|v|\n|-|-|\n|p\\|q|one<br>two &amp; three|").rows == [("p|q", "one\ntwo & three")]
    assert read_answer('[{"k": 3.10, "v": null, "w": ["p", "q"]}]').rows == [("3.10", "", "p, q")]


@pytest.mark.parametrize("task", [TASK, None])
@pytest.mark.parametrize(
    ("reply", "via", "scope"),
    [
        (markdown("k|v|Source", f"a|x|{ONE}", f"b|y|[Two]({TWO})"), "column", "row"),
        (markdown("来源链接|k|v", f"<{ONE}>|a|x", f"{TWO}。|b|y"), "column", "row"),
        (markdown("k|v", f"a|x|{ONE}", f"b|y|{TWO}"), "column", "row"),
        (markdown("k|v|v source", f"a|x|{ONE}", f"b|y|{TWO}"), "column", "cell"),
        (markdown("k|v|Refs", "a|x|1", "b|y|[2]") + f"\n1. {ONE}\n2. [Two]({TWO})", "column", "row"),
        (json.dumps([{"k": "a", "v": "x", "sources": [ONE]}, {"k": "b", "v": "y", "sources": [TWO]}]), "column", "row"),
        (markdown("k|v", f"a|[x]({ONE})", f"b|y ([source]({TWO}))"), "link", "cell"),
        (markdown("k|v", f"a|x[[1]]({ONE})", f"b|y（来源：{TWO}）"), "link", "cell"),
        (markdown("k|v", f"[a]({ONE})|x", f'<a href="{TWO}">b</a>|y'), "link", "row"),
        (markdown("k|v", "a|x [1]", "b|y[^b]") + f"\n[1] Title, {ONE}.\n[^b]: {TWO}", "footnote", "cell"),
        (markdown("k|v", "a|x¹", "b|y【2】") + f"\nSources: [1] {ONE} [2] {TWO}", "footnote", "cell"),
        (markdown("k|v", "a|[x][one]", "b|y<sup>2</sup>") + f"\n[one]: {ONE}\n2. Two\n   {TWO}", "footnote", "cell"),
        (markdown("k|v", "a|x [1]", "b|y [2]") + "\n" + markdown("#|URL", f"1|{ONE}", f"2|{TWO}"), "footnote", "cell"),
        (TABLE + "\n" + markdown("k|url", f"B|{TWO}", f"a|{ONE}"), "table", "row"),
        (TABLE + "\n" + markdown("k|v", f"a|{ONE}", f"b|{TWO}"), "table", "cell"),
        (TABLE + "\n" + markdown("k|field|url", f"a|v|{ONE}", f"b|v|{TWO}"), "table", "cell"),
    ],
)
def test_a_citation_is_read_wherever_it_stands(reply, via, scope, task):
    answer = read_answer(reply, task)
    assert table(reply, task) == ["k|v", "a|x", "b|y"]
    assert [answer.citations(row, 1) for row in (0, 1)] == [[Citation(url, via, scope)] for url in (ONE, TWO)]


def test_a_closing_list_is_table_wide_and_yields_to_nearer_sources():
    answer = read_answer(markdown("k|v", "a|x [1]", "b|y") + f"\nSources:\n[1] {ONE}\n- {TWO}", TASK)
    assert answer.citations(0, 1) == [Citation(ONE, "footnote", "cell")]
    assert answer.citations(1, 1) == [Citation(TWO, "list", "table")]


def test_marks_on_headers_and_in_ranges():
    answer = read_answer(markdown("k|v [1-2]", "a|x") + f"\n[1] {ONE}\n[2] {TWO}", TASK)
    assert answer.positions == {"k": 0, "v": 1}
    assert answer.citations(0, 1) == [Citation(url, "footnote", "column") for url in (ONE, TWO)]


def test_what_the_task_asks_for_is_never_stripped():
    task = make_task("k|Source|Home page", f"a|Oil|{ONE}")
    reply = markdown("k|Source|Home page|URL", f"a|Oil|[site]({ONE}) [1]|{TWO}") + f"\n[1] {TWO}"
    assert table(reply, task) == ["k|Source|Home page", f"a|Oil|{ONE}"]


def test_without_a_task_addresses_and_a_wordy_source_column_are_data():
    assert table(markdown("k|Source|Website", f"a|Oil|{ONE}"), None) == ["k|Source|Website", f"a|Oil|{ONE}"]


def test_an_aside_in_a_title_may_be_added_but_not_changed():
    task = make_task("k|GDP (2020)|Height", "a|1|2")
    assert read_answer(markdown("K|GDP (2021)|Height (m)", "a|1|2"), task).positions == {"k": 0, "height": 2}


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ("", "no table"),
        ("Sorry, I looked.\nThere is nothing, it seems.", "no table"),
        ("[" * 100_000, "100 levels"),
        ("x" * 2_000_001, "2,000,000 characters"),
        (markdown("k|v", "a|" * 300), "200 columns"),
    ],
    ids=["empty", "prose", "nested", "long", "wide"],
)
def test_no_table_is_a_problem_not_an_error(reply, problem):
    assert problem in read_answer(reply, TASK).problem


PIECES = [
    "|",
    "\n",
    "|k|v|\n",
    "|-|-|\n",
    "a",
    ",",
    '"',
    "[1]",
    "[",
    "](",
    ")",
    ONE,
    "```",
    '{"k":',
    "}",
    "]",
    " ",
    "Source",
]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.sampled_from([TASK, None]))
def test_any_reply_gives_a_square_table_or_a_problem(reply, task):
    answer = read_answer(reply, task)
    assert bool(answer.rows) != bool(answer.problem)
    assert all(len(row) == len(answer.header) for row in answer.rows)
