"""What each release stored and promised, against today's code. See docs/compatibility.md."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

import replay
from replay.dialects import DIALECTS
from replay_index.verify import find_faults
from tests.golden.exchanges import exchange
from tests.golden.interface import describe
from tests.support.servers import REPLAY, serving

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("golden/*/replies.jsonl"))
every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def promised(release):
    return [json.loads(line) for line in (release / "replies.jsonl").read_bytes().splitlines()]


def assert_same_replies(release, snapshot):
    with serving(snapshot) as client:
        for each in promised(release):
            assert exchange(client, each["target"], each["body"]) == each


def test_every_dialect_has_promised_replies():
    answered = [each["target"] for release in RELEASES for each in promised(release) if each["status"] == 200]
    assert [each.prefixes[0] for each in DIALECTS if not any(t.startswith(each.prefixes[0]) for t in answered)] == []


@every_release
def test_no_public_name_option_or_route_is_gone(release):
    assert set((release / "interface.txt").read_text().splitlines()) - set(describe()) == set()


@every_release
def test_the_snapshot_is_whole_and_gives_the_same_bytes(release):
    assert find_faults(release / "snapshot") == []
    assert_same_replies(release, release / "snapshot")


@every_release
def test_so_does_its_search_index_when_made_again_from_the_pages(release, tmp_path):
    assert_same_replies(release, shutil.copytree(release / "snapshot", tmp_path / "bare", ignore=lambda *_: ["search"]))


@every_release
def test_the_runs_replay_identically(release):
    runs = sorted((release / "runs").iterdir())
    assert runs
    assert [run.name for run in runs if not replay.rerun(run, snapshot=release / "snapshot").identical] == []


@every_release
def test_the_pack_holds_that_snapshot_and_those_runs(release, tmp_path):
    def content(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    subprocess.run([*REPLAY, "unpack", release / "pack.tar.zst", "--out", tmp_path / "out"], check=True)
    runs = {"runs" / name: data for name, data in content(release / "runs").items()}
    assert content(tmp_path / "out") == content(release / "snapshot") | runs
