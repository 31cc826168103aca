"""The .volworld file, read with Python's own SQLite, and zones as pictures, read with Pillow."""
import json
import random
import resource
import sqlite3
import struct
import subprocess
import time
import zlib
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness import BUILD, ENVIRONMENT, read_nifti, refusal, vol, vol_json
from worlds import channel, cheap_refusal, meadow


def ask(path, query):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(query).fetchall()


def unpack(blob):
    """A region's densities and materials, indexed [x, y, z], as docs/worlds.md describes."""
    planes = np.repeat(list(blob), 32**3) if len(blob) == 2 else np.frombuffer(
        zlib.decompress(blob), np.uint8)
    return planes.reshape(2, 32, 32, 32).transpose(0, 3, 2, 1)


def start_saver(path, **options):
    return subprocess.Popen([BUILD / "tests/saver", path], env=ENVIRONMENT, text=True, bufsize=1,
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                            **options)


def begin_save(saver, material):
    print(material, file=saver.stdin)
    assert saver.stdout.readline() == "saving\n"


def test_the_file_is_as_documented():
    vol("world-edit", meadow("64,32,96"), "--points", "40,10,45", "--radius", 6, "-o", "w.volworld")
    assert ask("w.volworld", "PRAGMA user_version") == [(1,)]
    settings = json.loads(ask("w.volworld", "SELECT settings FROM world")[0][0])
    assert (settings["generator"], settings["high"]) == ("flat", [64, 32, 96])

    stored = np.zeros((2, 64, 32, 96), np.uint8)
    rows = ask("w.volworld", "SELECT x, y, z, blocks FROM regions")
    for x, y, z, blob in rows:
        stored[:, 32 * x:32 * x + 32, :, 32 * z:32 * z + 32] = unpack(blob)
    assert len(rows) == 4
    np.testing.assert_array_equal(stored[0], channel("w.volworld", "density"))
    np.testing.assert_array_equal(stored[1], channel("w.volworld", "material"))
    assert "world-edit" in vol("history", "w.volworld").stdout


def test_a_save_that_is_killed_leaves_the_old_world_or_the_new():
    path = meadow("64,64,32")
    with start_saver(path) as saver:
        begin_save(saver, 1)
        start = time.perf_counter()
        assert saver.stdout.readline() == "saved\n"
        duration = time.perf_counter() - start

    old, journal, chance = 1, Path(f"{path}-journal"), random.Random(9)
    for new in range(2, 102):
        with start_saver(path) as saver:
            begin_save(saver, new)
            if new % 2:  # Every other one is killed within its transaction.
                deadline = time.perf_counter() + 2 * duration
                while not journal.exists() and time.perf_counter() < deadline:
                    time.sleep(1e-4)
            time.sleep(chance.random() * duration / (3 if new % 2 else 0.8))
            saver.kill()

        found = int(vol_json("info", path)["spawn"][0])
        rows = ask(path, "SELECT blocks FROM regions")
        assert found in (old, new) and len(rows) == 4
        assert all((unpack(blob)[1] == found).all() for blob, in rows)
        assert ask(path, "PRAGMA integrity_check") == [("ok",)]
        journal.unlink(missing_ok=True)  # One that was never completed is ignored, and stays.
        old = found


def test_a_save_onto_a_full_disk_leaves_the_old_world():
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000))

    path = meadow("64,64,32")
    old = channel(path, "material")
    with start_saver(path, preexec_fn=fill_the_disk, restore_signals=False) as saver:
        assert "too large" in saver.communicate("5\n")[1]
    np.testing.assert_array_equal(channel(path, "material"), old)


def test_a_second_writer_is_refused_and_readers_are_not():
    path = meadow("32,32,32")
    with start_saver(path) as first:
        begin_save(first, 5)
        assert first.stdout.readline() == "saved\n"
        with start_saver(path) as second:
            assert "open for writing elsewhere" in second.communicate()[1]
        assert "open for writing elsewhere" in refusal("world-generate", "--preset", "flat", "-o",
                                                       path)
        assert (channel(path, "material") == 5).all()
    meadow("32,32,32")


def test_a_journal_that_outlived_its_file_does_not_spoil_the_next():
    path = meadow("64,64,64")
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript("PRAGMA synchronous = OFF; BEGIN; DELETE FROM regions")
        journal = Path(f"{path}-journal").read_bytes()
    Path(path).unlink()
    Path(f"{path}-journal").write_bytes(journal)
    assert (channel(meadow("8,8,8"), "material")[0, 0] == [2, 2, 2, 3, 0, 0, 0, 0]).all()


@pytest.mark.parametrize("damage, message", [
    ("PRAGMA user_version = 2", "version 2"),
    ("UPDATE regions SET blocks = x'010203'", "does not decode"),
    ("UPDATE regions SET blocks = NULL", "does not decode"),
    ("DELETE FROM world", "corrupt"),
    ("DROP TABLE regions", "corrupt"),
    ("UPDATE world SET settings = '{'", "not valid JSON"),
    ("UPDATE world SET settings = json_set(settings, '$.high[2]', 1e12)", "'high'"),
    ("UPDATE world SET settings = json_remove(settings, '$.palette[3]')", "'palette'"),
    ("UPDATE world SET settings = json_set(settings, '$.home_high[0]', 1e9)", "'home_high'"),
    ("UPDATE world SET settings = json_set(settings, '$.home_high[2]', -5)", "'home_high'"),
    ("UPDATE world SET settings = json_set(settings, '$.generator', 'tunnels')", "'endless'"),
    ("ALTER TABLE regions ADD more AS (zeroblob(1e7))", "not those of a world"),
    ("INSERT INTO regions VALUES (0, 0, 1e6, 1, x'0000')", "outside the world"),
    ("INSERT INTO regions VALUES (0, 0, 0.5, 1, x'0000')", "stored twice"),
])
def test_damage_is_named(damage, message):
    path = meadow("40,40,40")
    ask(path, damage)
    assert message in cheap_refusal("convert", path, "-o", "copy.volworld")


def test_a_region_that_inflates_too_far_is_refused():
    path = meadow("8,8,8")
    ask(path, f"UPDATE regions SET blocks = x'{zlib.compress(bytes(1 << 22)).hex()}'")
    assert "does not decode" in cheap_refusal("stats", path)


def test_edits_far_apart_make_no_volume_of_terabytes():
    vol("world-edit", meadow("8,8,8"), "--brush", "add", "--points", "1e6,1e6,9", "-o",
        "w.volworld")
    result = vol("stats", "w.volworld", "--json")
    assert json.loads(result.stdout)["count"] == 512 and "too far apart" in result.stderr
    assert "2^38" in cheap_refusal("world-extract", "w.volworld", "-o", "all.nii")
    assert channel("w.volworld", "density", "--corner", "1000000,1000000,9", "--size", "1,1,1") > 0


def test_a_cut_file_is_refused():
    path = Path(meadow("200,200,40"))
    path.write_bytes(path.read_bytes()[:-5000])
    assert "truncated" in refusal("info", path)


def test_a_world_whose_generator_is_missing_gives_its_stored_regions():
    path = meadow("32,32,32")
    ask(path, "UPDATE world SET settings = json_set(settings, '$.generator', 'gone')")
    assert "Only the stored regions" in vol("stats", path).stderr
    assert "needs the generator 'gone'" in refusal("world-extract", path, "--corner", "99,0,0",
                                                   "then", "stats")


def test_zones_go_to_pictures_and_back():
    vol("world-edit", meadow("300,20,20"), "--brush", "add", "--points", "-3,5,12,9,9,15",
        "--material", "lamp", "-o", "w.volworld")
    vol("convert", "w.volworld", "-o", "w.volzones")
    assert {p.name for p in Path().glob("*.png")} == {
        f"w_{x}_{y}.png" for x in (-1, 0, 1) for y in (-1, 0)}
    for name in "density", "material":
        np.testing.assert_array_equal(channel("w.volzones", name), channel("w.volworld", name))
    assert vol_json("info", "w.volzones")["affine"] == vol_json("info", "w.volworld")["affine"]


def test_a_painted_picture_becomes_blocks_of_the_nearest_material():
    vol("convert", meadow("10,6,20"), "-o", "w.volzones")
    picture = Image.open("w_0_0.png")
    assert picture.size == (160, 12) and picture.getpixel((90, 0)) == (94, 146, 56, 160)

    picture.putpixel((13, 6), (167, 77, 58, 255))
    picture.quantize().save("w_0_0.png")
    vol("world-extract", "w.volzones", "--channel", "material", "-o", "m.nii")
    assert np.argwhere(read_nifti("m.nii") == 8).tolist() == [[3, 5, 17]]

    picture.resize((80, 12)).save("w_0_0.png")
    assert "needs 160×12" in refusal("info", "w.volzones")
    Path("w_0_0.png").unlink()
    assert "w_0_0.png" in refusal("info", "w.volzones")


def test_a_picture_that_claims_gigabytes_is_refused():
    vol("convert", meadow("1,1,1"), "-o", "w.volzones")
    index = Path("w.volzones")
    index.write_text(json.dumps({**json.loads(index.read_text()), "high": [256, 256, 8192]}))
    picture = bytearray(Path("w_0_0.png").read_bytes())
    picture[16:24] = struct.pack(">2I", 4096, 131072)
    picture[29:33] = struct.pack(">I", zlib.crc32(picture[12:29]))
    Path("w_0_0.png").write_bytes(picture)
    assert "w_0_0.png: The file is truncated" in cheap_refusal("info", index)

    index.write_text(json.dumps({**json.loads(index.read_text()), "high": [1024, 256, 8192]}))
    for x in 1, 2, 3:
        Path(f"w_{x}_0.png").symlink_to("w_0_0.png")
    assert "VOL_UNPACK_LIMIT" in cheap_refusal("info", index)
