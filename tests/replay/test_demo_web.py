"""The bundled web, read back with warcio and selectolax rather than with replay's own readers."""

import csv
import json
import os
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from datetime import date
from urllib.parse import urljoin, urlsplit

import pytest
from selectolax.lexbor import LexborHTMLParser
from warcio.archiveiterator import ArchiveIterator
from warcio.cli import main as warcio_main
from warcio.statusandheaders import StatusAndHeaders

from replay import demo

NEVER_CAPTURED = "https://ferries.example/deck-plans"
ARCHIVED_404 = "https://lights.example/fog-signals"


def read_json_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def read_gold(instance_id):
    with (demo.TASKS / "gold" / f"{instance_id}.csv").open(encoding="utf-8", newline="") as lines:
        return list(csv.reader(lines))


TASKS = read_json_lines(demo.TASKS / "tasks.jsonl")
ANSWERS = read_json_lines(demo.EXAMPLE_ANSWERS)


@dataclass
class Record:
    warc: StatusAndHeaders
    http: StatusAndHeaders
    body: bytes

    @property
    def url(self):
        return self.warc["WARC-Target-URI"]

    def parse(self):
        return LexborHTMLParser(self.body.decode("gbk" if b'<meta charset="gbk">' in self.body else "utf-8"))


@pytest.fixture(scope="module")
def warc(tmp_path_factory):
    return demo.write_warc(tmp_path_factory.mktemp("demo") / "new folder" / "web.warc.gz")


@pytest.fixture(scope="module")
def records(warc):
    with warc.open("rb") as stream:
        return [
            Record(record.rec_headers, record.http_headers, record.content_stream().read())
            for record in ArchiveIterator(stream)
            if record.http_headers
        ]


@pytest.fixture(scope="module")
def latest(records):
    responses = [record for record in records if record.warc["WARC-Type"] == "response"]
    return {record.url: record for record in sorted(responses, key=lambda record: record.warc["WARC-Date"])}


@pytest.fixture(scope="module")
def pages(latest):
    return {
        url: record.parse() for url, record in latest.items() if record.http["Content-Type"].startswith("text/html")
    }


def article_text(page):
    return page.css_first("article").text(separator=" ")


def states(text, value):
    """Whether the text holds the value in one of the sites' spellings, and not as part of a longer number."""
    spellings = [value]
    if re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        day = date.fromisoformat(value)
        spellings += [f"{day.day} {day:%B %Y}", f"{day.year}年{day.month}月{day.day}日"]
    return any(re.search(rf"(?<![\d.]){re.escape(spelling)}(?!\.?\d)", text) for spelling in spellings)


def run_python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, env=os.environ | environment, check=True, capture_output=True, text=True).stdout


def test_another_process_in_another_time_zone_writes_the_same_bytes(warc, tmp_path):
    other = tmp_path / "other.warc.gz"
    code = "import pathlib, sys, replay.demo; replay.demo.write_warc(pathlib.Path(sys.argv[1]))"
    run_python(code, other, TZ="CST-8", PYTHONHASHSEED="7", LC_ALL="C", PYTHONUTF8="0")
    assert other.read_bytes() == warc.read_bytes()


def test_importing_loads_no_slow_library():
    loaded = run_python("import sys, replay.demo; print(*sys.modules)").split()
    assert not {"jinja2", "markdown_it", "pydantic", "warcio"} & set(loaded)


def test_is_a_standard_warc_with_good_digests(warc, records, capsys):
    with pytest.raises(SystemExit) as outcome:
        warcio_main(["check", str(warc)])
    assert (outcome.value.code, capsys.readouterr().out) == (0, "")
    assert {record.warc.protocol for record in records} == {"WARC/1.1"}
    assert len({record.warc["WARC-Record-ID"] for record in records}) == len(records)


def test_pages_are_openly_fictional_and_half_chinese(pages):
    for url, page in pages.items():
        assert urlsplit(url).hostname.endswith(".example")
        assert re.search("fiction|虚构", page.css_first("footer").text())
    languages = Counter(page.css_first("html").attributes["lang"] for page in pages.values())
    assert min(languages["en"], languages["zh-CN"]) >= 28


def test_no_markup_leaks_into_the_text(pages):
    assert [url for url, page in pages.items() if re.search(r"[<>{}]|&\w+;|\]\(|##", article_text(page))] == []


def test_links_reach_every_capture_and_only_the_deliberate_ones_are_dead(pages, latest):
    links = {
        urljoin(url, node.attributes[attribute])
        for url, page in pages.items()
        for attribute in ("href", "src")
        for node in page.css(f"[{attribute}]")
    }
    assert links == {*latest, NEVER_CAPTURED}
    assert NEVER_CAPTURED not in latest
    statuses = {url: record.http.get_statuscode() for url, record in latest.items()}
    moved = "https://ferries.example/timetable"
    assert {url: code for url, code in statuses.items() if code != "200"} == {ARCHIVED_404: "404", moved: "301"}
    assert statuses[latest[moved].http["Location"]] == "200"


def test_the_revisit_refers_to_an_earlier_response(records, latest):
    (revisit,) = [record for record in records if record.warc["WARC-Type"] == "revisit"]
    original = latest[revisit.url].warc
    assert revisit.warc["WARC-Refers-To"] == original["WARC-Record-ID"]
    assert revisit.warc["WARC-Payload-Digest"] == original["WARC-Payload-Digest"]
    assert revisit.warc["WARC-Refers-To-Date"] == original["WARC-Date"] < revisit.warc["WARC-Date"]


def test_encoded_bodies_decode(latest, pages):
    routes, reservoirs = "https://ferries.example/routes", "https://shuiwu.example/reservoirs"
    assert (latest[routes].http["Content-Encoding"], latest[routes].http["Transfer-Encoding"]) == ("gzip", "chunked")
    assert "Outer Line" in article_text(pages[routes])
    assert "云门水库".encode("gbk") in latest[reservoirs].body


def test_an_outdated_capture_gives_an_older_value(records):
    url = "https://lights.example/lighthouses/kettle-rock"
    ranges = {
        record.warc["WARC-Date"][:4]: re.search(rb"(\d+) nautical miles", record.body)[1]
        for record in records
        if record.url == url
    }
    assert ranges == {"2024": b"14", "2025": b"19"}


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task["instance_id"])
def test_a_task_names_and_scores_the_columns_of_its_gold(task):
    header, *rows = read_gold(task["instance_id"])
    columns = [heading.lower().replace(" ", "") for heading in header]
    evaluation = task["evaluation"]
    assert task["query"].endswith({"en": ", ", "zh": "、"}[task["language"]].join(header))
    assert evaluation["required"] == list(evaluation["eval_pipeline"]) == columns
    assert evaluation["unique_columns"] == columns[:1]
    assert len({row[0] for row in rows}) == len(rows) >= 4


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task["instance_id"])
def test_every_gold_row_is_on_the_latest_capture_of_one_page(task, pages):
    texts = [article_text(page) for page in pages.values()]
    _, *rows = read_gold(task["instance_id"])
    assert [row for row in rows if not any(all(cell and states(text, cell) for cell in row) for text in texts)] == []


@pytest.mark.parametrize("answer", ANSWERS, ids=lambda answer: answer["instance_id"])
def test_an_example_answer_has_exactly_one_wrong_cell(answer, pages):
    lines = [line for line in answer["response"].splitlines() if line.startswith("|")]
    header, _, *rows = [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]
    gold_header, *gold_rows = read_gold(answer["instance_id"])
    assert header in ([*gold_header, "Source"], [*gold_header, "来源"])
    wrong, not_on_cited_page = [], []
    for (*cells, source), gold in zip(rows, gold_rows, strict=True):
        wrong += [cell for cell, right in zip(cells, gold, strict=True) if cell != right]
        not_on_cited_page += [cell for cell in cells if not states(article_text(pages[source]), cell)]
    assert len(wrong) == 1
    assert not_on_cited_page == wrong


def test_tasks_answers_and_queries_cover_both_languages():
    language_of = {task["instance_id"]: task["language"] for task in TASKS}
    assert Counter(language_of.values()) == {"en": 4, "zh": 4}
    assert [language_of[answer["instance_id"]] for answer in ANSWERS] == list(demo.EXAMPLE_QUERIES) == ["en", "zh"]
