import io
import json
import os
import random
import shutil
import tarfile

import pytest
import zstandard

from replay import ReplayError, Snapshot, build_snapshot
from replay_index.blobs import digest_of
from replay_index.packs import PackError, pack, unpack
from replay_index.publish import remove_tree
from replay_index.verify import find_faults
from tests.support.archives import html, response, snapshot_from, write_warc

LIMIT = 10**8
RECORDS = [response(f"https://a.test/{n}", html(f"Page {n}", f"灯塔 lighthouse number {n}")) for n in range(30)]


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    return snapshot_from(tmp_path_factory.mktemp("packs"), *RECORDS)


@pytest.fixture(scope="module")
def packed(snapshot):
    pack(snapshot.path, path := snapshot.path.with_name("whole.tar.zst"))
    return path


@pytest.fixture
def run(tmp_path):
    (folder := tmp_path / "第一次" / "tapes").mkdir(parents=True)
    (folder / f"{'long' * 40}.jsonl").write_text("{}\n")
    (folder.parent / "summary.json").write_text("{}")
    (folder.parent / ".env").write_text("KEY=secret")
    return folder.parent


def members_of(path):
    with zstandard.open(path) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def repacked(path, members, declare=(), **header_fields):
    """The members as a pack. Those in `declare` get an honest entry, and the last gets `header_fields`."""
    contents = json.loads(members["pack.json"])
    contents["files"] |= {name: {"size": len(members[name]), "digest": digest_of(members[name])} for name in declare}
    with zstandard.open(path, "wb") as stream, tarfile.open(fileobj=stream, mode="w|") as archive:
        for name, data in (members | {"pack.json": json.dumps(contents).encode()}).items():
            header = tarfile.TarInfo(name)
            header.size = len(data)
            for field, value in header_fields.items() if name == list(members)[-1] else ():
                setattr(header, field, value)
            archive.addfile(header, io.BytesIO(data))
    return path


def assert_refused(path, message, limit=LIMIT):
    before = sorted(path.parent.rglob("*"))
    with pytest.raises(PackError, match=message):
        unpack(path, path.with_name("out"), limit)
    assert sorted(path.parent.rglob("*")) == before


def test_a_snapshot_and_its_runs_come_back_and_pack_to_the_same_bytes(tmp_path, snapshot, run):
    pack(snapshot.path, tmp_path / "a.zst", [run])
    contents = unpack(tmp_path / "a.zst", out := tmp_path / "far" / "away", LIMIT)
    assert (contents.snapshot_id, contents.runs, find_faults(out)) == (snapshot.id, ["第一次"], [])
    assert Snapshot(out).search("灯塔 7") == snapshot.search("灯塔 7")
    assert sorted(path.name for path in (out / "runs" / run.name).iterdir()) == ["summary.json", "tapes"]
    os.utime(out / "manifest.json", (1, 1))
    (out / "manifest.json").chmod(0o400)
    pack(out, tmp_path / "b.zst", [out / "runs" / run.name])
    assert (tmp_path / "a.zst").read_bytes() == (tmp_path / "b.zst").read_bytes()


def test_independent_builds_pack_to_the_same_bytes(tmp_path, packed, monkeypatch):
    backwards = RECORDS[::-1]
    sources = [write_warc(tmp_path, *backwards[:11]), write_warc(tmp_path, *backwards[11:])]
    build_snapshot(sources, tmp_path / "other", workers=2)
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    pack(tmp_path / "other", tmp_path / "other.zst")
    assert (tmp_path / "other.zst").read_bytes() == packed.read_bytes()


def test_a_changed_or_cut_pack_is_refused(tmp_path, packed):
    data, chance = packed.read_bytes(), random.Random(1)
    for place in chance.sample(range(20, len(data) - 20), 12):
        for damaged in (data[:place], data[:place] + bytes([data[place] ^ 0x55]) + data[place + 1 :]):
            (tmp_path / "a.zst").write_bytes(damaged)
            assert_refused(tmp_path / "a.zst", "is damaged")


@pytest.mark.parametrize("data", [b"", b"plain text", zstandard.compress(b"no tar"), zstandard.compress(bytes(10**7))])
def test_other_files_are_refused(tmp_path, data):
    (tmp_path / "a.zst").write_bytes(data)
    assert_refused(tmp_path / "a.zst", "not made by `replay pack`")


@pytest.mark.parametrize("name", ["../x", "runs/a/../../../x", "ABSOLUTE", "runs//x", "a\\b", "runs/a/.bashrc", "a/"])
def test_no_path_leads_outside(tmp_path, packed, name):
    name = name.replace("ABSOLUTE", str(tmp_path / "x"))
    assert_refused(repacked(tmp_path / "a.zst", members_of(packed) | {name: b"x"}, [name]), "outside the destination")


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE])
def test_only_ordinary_files_are_written(tmp_path, packed, kind):
    members = members_of(packed) | {"runs/a/x": b""}
    assert_refused(repacked(tmp_path / "a.zst", members, ["runs/a/x"], type=kind, linkname=".."), "not an ordinary")


@pytest.mark.parametrize(
    ("extra", "is_declared", "message"),
    [
        ({"runs/a/x": b"x"}, False, "does not declare"),
        ({"manifest.json": bytes(10**6)}, False, "declared size"),
        ({"manifest.json": b"{}"}, False, "does not match its digest"),
        ({"manifest.json": b"{}"}, True, "does not hold the snapshot"),
        ({"stray": b"x"}, True, "stray is not part of the snapshot"),
        ({"manifest.json/x": b"x"}, True, "clashes"),
        ({"pack.json": b'{"kind": "replay-pack", "format": 2, "files": {}}'}, False, "format 2.*Upgrade"),
    ],
)
def test_members_must_be_as_declared(tmp_path, packed, extra, is_declared, message):
    assert_refused(repacked(tmp_path / "a.zst", members_of(packed) | extra, extra if is_declared else ()), message)


def test_sizes_are_limited(tmp_path, packed):
    assert_refused(shutil.copy(packed, tmp_path / "a.zst"), "--max-size", limit=1000)
    padded = repacked(tmp_path / "a.zst", members_of(packed), pax_headers={"comment": "x" * 10**6})
    assert_refused(padded, "more than it declares")


def test_what_is_at_the_destination_survives_a_refusal(tmp_path, snapshot, packed, run):
    earlier = snapshot_from(tmp_path, RECORDS[0])
    (tmp_path / "cut.zst").write_bytes(packed.read_bytes()[:-200])
    with pytest.raises(PackError):
        unpack(tmp_path / "cut.zst", earlier.path, LIMIT)
    assert Snapshot(earlier.path).id == earlier.id
    pack(snapshot.path, tmp_path / "runs.zst", [run])
    unpack(tmp_path / "runs.zst", earlier.path, LIMIT)
    assert Snapshot(earlier.path).id == snapshot.id
    for occupied, message in ((earlier.path, "also holds runs"), (run, "left alone")):
        with pytest.raises(ReplayError, match=message):
            unpack(packed, occupied, LIMIT)


def test_packing_refuses_damage_links_and_clashes(tmp_path, snapshot, run):
    out, copy = tmp_path / "a.zst", shutil.copytree(snapshot.path, tmp_path / "copy")
    with pytest.raises(ReplayError, match="is inside"):
        pack(copy, copy / "a.zst")
    with pytest.raises(ReplayError, match="same name"):
        pack(copy, out, [run, shutil.copytree(run, tmp_path / "more" / run.name)])
    (run / "link").symlink_to(run / ".env")
    with pytest.raises(PackError, match="is a link"):
        pack(copy, out, [run])
    remove_tree(copy / "search")
    with pytest.raises(PackError, match="is damaged"):
        pack(copy, out)
    assert not out.exists()
