"""The road of docs/walkthrough.md, with a second replay as the live web and its search APIs."""

import json
import shutil
import subprocess
from contextlib import chdir

import pytest

from replay.demo import TASKS
from tests.support.namespaces import isolate_module
from tests.support.runs import cli
from tests.support.servers import REPLAY

KEYS = {f"{name}_API_KEY": "sk-0123456789abcdef" for name in ("SERPER", "TAVILY", "BRAVE")}
RESULT_FILES = ("responses.jsonl", "scores.jsonl", "summary.json", "summary.csv", "report.html")


@pytest.fixture(scope="module")
def live(demo_snapshot):
    command = [*REPLAY, "serve", "--proxy", "--snapshot", demo_snapshot.path, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())
        finally:
            server.terminate()


def replay(folder, *arguments, env=None):
    folder.mkdir(exist_ok=True)
    with chdir(folder):
        done = cli(*arguments, "--json", **env or {})
    assert done.exit_code == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def record(folder, live, *options):
    fast = ["--rate", "0", "--search-rate", "0"]
    return replay(folder, "record", "--tasks", TASKS, "--out", "a.warc.gz", *fast, *options, env=live["env"] | KEYS)[0]


def test_from_tasks_alone_to_an_identical_rerun_elsewhere(tmp_path, live):
    author, reviewer, reader = tmp_path / "author", tmp_path / "reviewer", tmp_path / "reader"
    recorded = record(author, live, "--upstream", "serper")
    (built,) = replay(author, "index", "a.warc.gz", "--strict", "--workers", "1")
    coverage = replay(author, "coverage", "--tasks", TASKS)
    assert coverage == recorded["coverage"] and recorded["present"] >= 0.9 * recorded["cells"] > 0
    replay(author, "run", "--tasks", TASKS, "--model", "table-reader", "--out", "first")
    scores = [json.loads(line)["f1_by_item"] for line in (author / "first/scores.jsonl").read_text().splitlines()]
    assert sum(scores) / len(scores) > 0.9
    results = {name: (author / "first" / name).read_bytes() for name in RESULT_FILES}
    replay(author, "pack", "--run", "first", "--out", tmp_path / "study.tar.zst")
    replay(author, "pack", "--list-only", "--out", tmp_path / "pages.csv")
    shutil.rmtree(author)

    (unpacked,) = replay(reviewer, "unpack", "../study.tar.zst", "--out", "study")
    assert unpacked["snapshot_id"] == built["snapshot_id"]
    rerun = [*REPLAY, "rerun", *unpacked["runs"], "--snapshot", "study", "--out", "again"]
    subprocess.run(rerun, cwd=reviewer, check=True)  # in a new process, which remembers nothing of the author's
    assert {name: (reviewer / "again" / name).read_bytes() for name in RESULT_FILES} == results

    replay(reader, "capture", "../pages.csv", "--rate", "0", "--out", "b.warc.gz", env=live["env"])
    replay(reader, "index", "b.warc.gz", "--workers", "1")
    match = replay(reader, "verify", "--against", "../pages.csv")[0]["against"]
    assert (match["identical"], match["unlisted"]) == (built["captures"], 0)


@pytest.mark.parametrize("upstream", ["tavily", "brave", "searxng"])
def test_the_other_upstreams_are_reached_at_their_own_addresses(tmp_path, live, upstream):
    address = ["--upstream-url", f"{live['url']}/searxng"] if upstream == "searxng" else []
    recorded = record(tmp_path, live, "--upstream", upstream, *address, "--entities", "0", "--budget", "16")
    assert recorded["calls"] == 16 and all(task["present"] for task in recorded["coverage"])


def test_a_vendor_needs_its_key(tmp_path):
    done = cli("record", "--tasks", TASKS, "--upstream", "tavily", "--out", tmp_path / "a.warc.gz", TAVILY_API_KEY="")
    assert done.exit_code == 2 and "$TAVILY_API_KEY" in done.stderr and not list(tmp_path.iterdir())


isolate_module(__name__)
