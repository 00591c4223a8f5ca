import json

import pytest

from replay.demo import TASKS
from tests.support.archives import html, redirect, response, snapshot_from
from tests.support.runs import cli

SITE = "https://a.test"
ODD_URLS = [f"{SITE}/Walkin'", f"{SITE}/a,b;", f"{SITE}/x_(y).", f"{SITE}/?to=a,https://b.test/"]


@pytest.fixture(autouse=True)
def _in_scratch(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def page(name, text=None, head="", **options):
    return response(f"{SITE}/{name}", html(name, text or f"About {name}", head), **options)


def test_pack_and_unpack_name_the_snapshot_and_its_runs(tmp_path, demo_snapshot):
    (run := tmp_path / "first").mkdir()
    packing = ["pack", "--snapshot", demo_snapshot.path, "--run", run, "--out", "a.tar.zst", "--json"]
    assert "is not a run" in cli(*packing).stderr
    running = ["--tasks", TASKS, "--model", "table-reader", "--stage", "infer", "--out", run]
    cli("run", "--snapshot", demo_snapshot.path, *running)
    assert "made on another snapshot" in cli(*packing, "--snapshot", snapshot_from(tmp_path, page("a")).path).stderr
    assert json.loads(cli(*packing).stdout)["snapshot_id"] == demo_snapshot.id
    unpacked = json.loads(cli("unpack", "a.tar.zst", "--out", "study", "--json").stdout)
    assert unpacked == {"snapshot_id": demo_snapshot.id, "path": "study", "runs": ["study/runs/first"]}
    assert cli("verify", "--snapshot", "study").exit_code == 0
    for size, status in {"nan": 2, "50": 2, "0GB": 2, "1kB": 1, "0.5 g": 0}.items():
        assert cli("unpack", "a.tar.zst", "--max-size", size, REPLAY_SNAPSHOT="chosen").exit_code == status
    assert "and the limit is 1 kB." in cli("unpack", "a.tar.zst", "--max-size", "1kB").stderr
    assert (tmp_path / "chosen/runs/first").is_dir()


@pytest.mark.parametrize("options", [[], ["--list-only"]])
def test_pack_replaces_only_its_own_earlier_file(tmp_path, demo_snapshot, demo_warc, options):
    packing = ["pack", *options, "--snapshot", demo_snapshot.path, "--out"]
    assert [cli(*packing, "shared").exit_code for _ in range(2)] == [0, 0]
    (crawl := tmp_path / "crawl.warc.gz").write_bytes(demo_warc.read_bytes())
    assert "left alone" in cli(*packing, crawl).stderr
    assert crawl.read_bytes() == demo_warc.read_bytes()


def test_verify_says_how_far_a_snapshot_matches_a_list(tmp_path):
    kept = [page("same"), redirect(f"{SITE}/old", "/same"), page("dead", status=404)]
    older = page("same", "Once", date="2020-01-01T00:00:00Z")
    first = snapshot_from(tmp_path, *kept, older, *map(page, ("script", "edited", "gone", "lost", "moved")))
    second = snapshot_from(
        tmp_path,
        *kept,
        page("script", head="<script>new()</script>"),
        page("edited", "Other words"),
        page("gone", status=404),
        redirect(f"{SITE}/moved", "/there"),
        response(f"{SITE}/there", html("moved", "About moved")),
        page("new"),
    )
    cli("pack", "--snapshot", first.path, "--list-only", "--out", "pages.csv")
    assert "About" not in (tmp_path / "pages.csv").read_text()

    def against(snapshot, *options):
        return cli("verify", "--snapshot", snapshot.path, "--against", "pages.csv", *options).stdout

    assert json.loads(against(second, "--json"))["against"] == {
        "listed": 8,
        "identical": 4,
        "same_text": 1,
        "changed": [f"{SITE}/edited"],
        "missing": [f"{SITE}/gone", f"{SITE}/lost"],
        "unlisted": 1,
    }
    assert "50.0%" in against(second) and f"missing: {SITE}/lost" in against(second)
    assert "100.0%" in against(first) and "has 0 URLs that the list lacks" in against(first)


def test_the_list_is_an_input_of_capture(tmp_path):
    snapshot = snapshot_from(tmp_path, *(response(url, html("A", url)) for url in ODD_URLS))
    cli("pack", "--snapshot", snapshot.path, "--list-only", "--out", "pages.csv")
    listed = cli("capture", "pages.csv", "--dry-run")
    assert (sorted(listed.stdout.split()), listed.stderr) == (sorted(ODD_URLS), "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# replay page list format 2\nurl,digest\n", "Upgrade replay"),
        ("url,digest\n", "lists no page"),
        ("url\nhttps://a.test/\n", "no column 'digest'"),
        ("URL;Digest\nhttps://a.test/;sha1:ABC\n", "line 2: 'sha1:ABC' is not a SHA-256"),
    ],
)
def test_a_bad_list_is_refused(tmp_path, demo_snapshot, text, message):
    (tmp_path / "pages.csv").write_text(text)
    done = cli("verify", "--snapshot", demo_snapshot.path, "--against", "pages.csv")
    assert done.exit_code == 1 and message in done.stderr


def test_info_gives_a_paragraph_to_cite(tmp_path):
    chinese = page("灯塔", "这座灯塔建于一八九八年，位于港口的东侧。", date="2023-02-03T00:00:00Z")
    snapshot = snapshot_from(tmp_path, chinese, page("a", "The light is on the cape."), as_of="2024-06-01")
    paragraph = json.loads(cli("info", "--snapshot", snapshot.path, "--json").stdout)["citation"]
    for fact in ("2 pages", "50% Chinese", "1 site,", "2023-02-03 to 2024-05-01", "after 2024-06-01", snapshot.id):
        assert fact in paragraph
    assert paragraph in cli("info", "--snapshot", snapshot.path).stdout
