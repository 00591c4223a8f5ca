import pytest

from replay_archive.markdown import (
    Code,
    Heading,
    ListItem,
    Paragraph,
    Table,
    is_rule,
    links,
    parse_blocks,
    split_cells,
    strip_markup,
)


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("## [Dune](https://e.test/Dune_(novel)) (1965)[1]", "## Dune (1965)[1]"),
        ("- ![A map](https://e.test/a.png) [![Norway]()](https://e.test/no)", "- A map Norway"),
        ("**bold** *slanted* 2 * 3 * 4 \\*star\\*", "bold slanted 2 * 3 * 4 *star*"),
        ("`*a*[0](b)` [\\[2\\]](u) [a]\\(b)", "*a*[0](b) [2] [a](b)"),
        ("| a\\|b | c<br>d |\ne\\|f", "| a\\|b | c<br>d |\ne|f"),
        ("```\n*a* \\* [b](c)\n```\n*d*", "```\n*a* \\* [b](c)\n```\nd"),
    ],
)
def test_strip_markup(markdown, text):
    assert strip_markup(markdown) == text


def test_links_leave_out_images_and_code():
    assert links("[**a**](u) ![b](v) `[c](w)` [![d]()](x)") == [("a", "u"), ("d", "x")]


def test_rows():
    assert split_cells("|  | a\\|b | c\\\\ |") == ["", "a|b", "c\\\\"]
    assert is_rule("| --- | :-: |")
    assert not is_rule("|  |  |")
    assert not is_rule("| - | a |")


def test_parse_blocks():
    markdown = (
        "# Title\n\nText\n\n- a\n  1. b\n     more\n     - c\n- d\n\n````\n| x |\n```\n````\n\n"
        "Table: Ports\n\n| A | B |\n| --- | --- |\n| 1 |\n\n> Said"
    )
    assert parse_blocks(markdown) == [
        Heading(1, "Title"),
        Paragraph("Text"),
        ListItem(0, "a"),
        ListItem(1, "b"),
        Paragraph("more"),
        ListItem(2, "c"),
        ListItem(0, "d"),
        Code("| x |\n```"),
        Table("Ports", ["A", "B"], [["1", ""]]),
        Paragraph("Said"),
    ]
