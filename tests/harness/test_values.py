from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replay_harness.values import (
    Date,
    compact,
    find_dates,
    find_numbers,
    is_blank,
    is_placeholder,
    parse_date,
    parse_number,
    scales_named,
    skeleton,
    tidy,
)

quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("New\xa0York", "new york"),
        ("Cafe\u0301", "CAFÉ"),
        ("北京（中国）", "北京(中国)"),
        ("**a**<br>b", "a\nb"),
        ("1–2", "1-2"),
    ],
)
def test_compact_forgives_spelling(one, other):
    assert compact(one) == compact(other)


@pytest.mark.parametrize(
    ("one", "other"), [("Lagerlöf", "Lagerlof"), ("J.J. Abrams", "JJ Abrams"), ("《八佰》", "八佰"), ("F-16", "F16")]
)
def test_skeleton_forgives_accents_and_punctuation(one, other):
    assert skeleton(one) == skeleton(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [("C++", "C#"), ("1.5", "15"), ("-5", "5"), (".5", "5"), ("2-1", "21"), ("A-", "A"), ("A-", "A+"), ("?", "!")],
)
def test_skeleton_keeps_what_carries_meaning(one, other):
    assert skeleton(one) != skeleton(other)


def test_a_word_for_no_value_is_not_a_blank():
    assert all(map(is_blank, ["", " - ", "/", "N/A", "——", "*"]))
    assert all(is_placeholder(word) and not is_blank(word) for word in ["NA", "None", "not available", "未公布"])
    assert not is_placeholder("0")


@pytest.mark.parametrize(
    ("cell", "value", "kind"),
    [
        ("1,234.5", "1234.5", None),
        ("1.234,56", "1234.56", None),
        ("1,5", "1.5", None),
        ("1\xa0521,11", "1521.11", None),
        ("1 234 567", "1234567", None),
        ("−5", "-5", None),
        ("１２％", "12", "percent"),
        ("百分之五", "5", "percent"),
        ("$1.2bn", "1.2e9", "USD"),
        ("$3m", "3e6", "USD"),
        ("3m", "3", "length"),
        ("1.2 Million", "1.2e6", None),
        ("5.06万亿美元", "5.06e12", "USD"),
        ("1亿2000万元", "1.2e8", "CNY"),
        ("5千米", "5", "length"),
        ("三万五", "35000", None),
        ("一百零五", "105", None),
        ("twenty-one", "21", None),
    ],
)
def test_numbers(cell, value, kind):
    number = parse_number(cell)
    assert (number.value, number.unit and number.unit.kind) == (Decimal(value), kind)


@pytest.mark.parametrize("cell", ["", "nan", "1-2", "5 or 6", "Apollo 11", "1,2,3", "9" * 5000])
def test_what_is_not_one_number(cell):
    assert parse_number(cell) is None


def test_numbers_in_running_text_keep_their_places():
    text = "From 1990-1995 sales rose 12% to $3.5 million, 约2400万元."
    assert [text[n.start : n.end] for n in find_numbers(text)] == ["1990", "1995", "12%", "$3.5 million", "2400万元"]


def test_scales_that_a_title_names():
    assert scales_named("GDP (billions of USD)") == {10**9}
    assert scales_named("票房（亿元）") == {10**8}
    assert scales_named("Column") == set()


@pytest.mark.parametrize(
    "cell",
    [
        "2020-03-15",
        "2020/3/15",
        "15.03.2020",
        "3/15/20",
        "Mar. 15th, 2020",
        "Sunday, 15 March 2020",
        "15-Mar-20",
        "2020年3月15日",
        "二〇二〇年三月十五日",
    ],
)
def test_one_day_in_many_spellings(cell):
    assert parse_date(cell) == (Date(2020, 3, 15),)


def test_what_a_date_does_not_say_stays_unknown():
    assert parse_date("2019") == (Date(2019),)
    assert parse_date("March 5") == (Date(None, 3, 5),)
    assert parse_date("03/11/2020") == (Date(2020, 3, 11), Date(2020, 11, 3))
    assert parse_date("nan") == parse_date("") == parse_date("2021-02-30") == ()


def test_dates_in_running_text_keep_their_places():
    text = "Opened 5 May 1990, 于2001年3月关闭, 1,2020 seats, rebuilt 2010."
    assert [text[d.start : d.end] for d in find_dates(text)] == ["5 May 1990", "2001年3月", "2010"]


@quick
@given(
    st.dates(date(1000, 1, 1), date(2999, 1, 1)), st.sampled_from(["%Y-%m-%d", "%B %d, %Y", "%d %b %Y", "%Y年%m月%d日"])
)
def test_any_written_date_reads_back(day, form):
    assert parse_date(day.strftime(form)) == (Date(day.year, day.month, day.day),)


@quick
@given(st.text("0123456789.,-/ %$eE万亿千十一两〇年月日mayſİ٣²", max_size=14))
def test_matches_lie_in_order_inside_any_text(written):
    text = tidy(written)
    for matches in (list(find_numbers(text, words=True)), find_dates(text)):
        edges = [0, *(edge for match in matches for edge in (match.start, match.end)), len(text)]
        assert edges == sorted(edges)
