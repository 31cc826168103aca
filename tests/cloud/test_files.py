import gzip
import struct
from pathlib import Path

import numpy as np
import pytest

from clouds import LAS_FORMATS, MAP_CORNER, directions, read_las, write_las, write_xyz
from harness import DATA, expected, refusal, vol, vol_json

SAMPLES = {name: entry for name, entry in expected().items() if entry["type"] == "points"}
POINTS = [[1.5, 2.25, 3], [4, -5.5, 6], [1234.5, 8, 0.125]]


def read_back(*words):
    vol("convert", *words, "-o", "copy.xyz")
    return np.loadtxt("copy.xyz", ndmin=2)


def make_records(point_format, count=50, extra=0):
    """Random bytes in every field."""
    dtype = np.dtype(LAS_FORMATS[point_format] + [("extra", "u1", (extra,))] * (extra > 0))
    return np.frombuffer(np.random.default_rng(1).bytes(count * dtype.itemsize), dtype).copy()


@pytest.mark.parametrize("name", SAMPLES)
def test_samples(name):
    entry = SAMPLES[name]
    info = vol_json("info", DATA / name)
    for key in "count", "bounds", "centroid":
        np.testing.assert_allclose(info[key], entry[key], rtol=0, atol=2e-8)
    assert [info.get(key) for key in ("version", "point_format")] == \
        [entry.get(key) for key in ("version", "point_format")]

    points = read_back(DATA / name)
    for probe in entry["probes"]:
        np.testing.assert_allclose(points[probe["index"], :3], probe["xyz"], rtol=0, atol=2e-8)


@pytest.mark.parametrize("name, text", [
    ("a.xyz", "1.5 2.25 3\n4 -5.5\t6 255\n 1234.5  8 1.25e-1"),
    ("a.xyz", "\ufeffScan 3 of 12, 2 walls\r\n\r\nX,Y,Z\r\n1.5,2.25,3\r\n,,\r\n4, -5.5, 6\r\n"
              "1234.5,8,0.125\r\n"),
    ("a.xyz", "1,5 2,25 3\r4 -5,5 6\r1234,5 8 0,125\r"),
    ("a.csv", "sep=;\nx;y;z\n1,5;2,25;3\n4;−5,5;6\n1.234,5;8;0,125\n"),
    ("a.csv", 'Z (m),name,Y (m),X (m)\n3,"a, b",2.25,1.5\n6,,-5.5,4\n0.125,c,8,"1,234.5"\n'),
    ("a.csv", "Point,Northing,Easting,Elevation\n7,2.25,1.5,3\n3,-5.5,4,6\n9,8,1234.5,0.125\n"),
    ("a.csv", ",0,1,2\n0,1.5,2.25,3\n1,4,-5.5,6\n2,1234.5,8,0.125\n"),
    ("a.txt", '"x" "y" "z"\n"1" 1.5 2.25 3\n"2" 4 -5.5 6\n"3" 1234.5 8 0.125\n'),
    ("a.txt", "# X [m] Y [m] Z [m] class\n1.5 2.25 3 2\n# gap\n4 -5.5 6 2\n1234.5 8 0.125 5\n"),
    ("a.tsv", "x\ty\tz\n1,5\t2,25\t3\nx\ty\tz\n4\t-5,5\t6\n1 234,5\t8\t0,125\n"),
    ("a.asc", "//X Y Z\n1.5 2.25 3\nnan nan nan\n4 -5.5 6\n1234.5 8 0.125\n"),
    ("a.pts", "2\n1.5 2.25 3\n4 -5.5 6\n1\n1234.5 8 0.125\n"),
    ("a.xyz", "# SPACE=LPS\n-1.5 -2.25 3\n-4 5.5 6\n-1234.5 -8 0.125\n"),
    ("a.XYZ", "P1 1.5 2.25 3\nP2 4 -5.5 6\nP3 1234.5 8 0.125\n"),
])
def test_text_as_people_save_it(name, text):
    Path(name).write_bytes(text.encode())
    assert read_back(name).tolist() == POINTS


def test_columns_can_be_named_and_files_gzipped():
    Path("a.csv.gz").write_bytes(gzip.compress(b"9,3,2,1\n9,6,5,4\n"))
    assert read_back("a.csv.gz", "--point-columns", "4,3,2").tolist() == [[1, 2, 3], [4, 5, 6]]


def test_a_table_of_places_serves_as_either_kind():
    Path("peaks.csv").write_text("x,y,z,name\n1,2,3,a\n4,5,6,b\n")
    assert vol_json("info", "peaks.csv")["count"] == 2
    vol("convert", "peaks.csv", "-o", "peaks.tsv")
    assert Path("peaks.tsv").read_text().splitlines()[2] == "4\t5\t6\tb"

    Path("bare.txt").write_text("1 2 3 4\n5 6 7 8\n")
    assert vol_json("info", "bare.txt")["kind"] == "table"
    assert read_back("bare.txt").tolist() == [[1, 2, 3], [5, 6, 7]]


@pytest.mark.parametrize("copy", ["copy.csv", "copy.ply"])
def test_colours_and_normals_are_found_and_kept(copy):
    random = np.random.default_rng(2)
    places, normals = random.random((40, 3)), directions(40).round(6)
    colours = random.integers(100, 140, (40, 3))
    write_xyz("in.xyz", places, random.integers(0, 256, 40), colours, normals)
    vol("convert", "in.xyz", "-o", copy)
    np.testing.assert_allclose(read_back(copy), np.hstack([places, colours, normals]), atol=2e-6)


@pytest.mark.parametrize("text, cause", [
    (b"1 2 3\n4 5 6\n7 8", "cut short"),
    (b"1 2 3 10 20 30\n4 5 6 10", "cut short"),
    (b"1 2 3\n4 five 6\n7 8 9\n", "Line 2"),
    (b"1,2,3\n#DIV/0!,5,6\n7,8,9\n", "Line 2"),
    (b"1 2\n4 5 6\n7 8 9\n", "Line 1"),
    (b"3\n1 2 3\n4 5 6\n", "2 of 3 points"),
    (b"x y z\n", "no points"),
    ("1 2 3\n".encode("utf-16"), "UTF-8"),
    pytest.param(b"1 2 3 " * 100_000, "too long", id="long"),
])
def test_bad_text_is_refused(text, cause):
    Path("bad.pts").write_bytes(text)
    assert cause in refusal("info", "bad.pts")


def test_a_cut_inside_the_last_number_gives_a_warning():
    Path("cut.xyz").write_text("1.250 2.500 3.125\n" * 20 + "1.250 2.500 3.1")
    assert "may be cut short" in vol("info", "cut.xyz").stderr


@pytest.mark.parametrize("copy", ["copy.csv", "copy.ply", "copy.las"])
def test_a_wide_survey_keeps_every_digit(copy):
    """Float32 would move these by 4 mm. The file is longer than the reader's buffer."""
    places = (MAP_CORNER + np.random.default_rng(3).random((9000, 3)) * [2e5, 2e5, 900]).round(4)
    vol("convert", write_xyz("in.xyz", places), "-o", copy)
    np.testing.assert_array_equal(read_back(copy), places)


@pytest.mark.parametrize("point_format", range(11))
def test_las_records_are_read_and_written_whole(point_format):
    minor = 2 + (point_format > 3) + (point_format > 5)
    records = make_records(point_format, extra=3)
    write_las("in.las", records, point_format, minor, tail=b"after" * (minor == 4))
    vol("convert", "in.las", "-o", "out.las")

    _, written, kind = read_las("out.las")
    assert (written.tobytes(), kind) == (records.tobytes(), (f"1.{minor}", point_format))
    assert b"PROJCS[test]" in Path("out.las").read_bytes()
    assert Path("out.las").read_bytes().endswith(b"after") == (minor == 4)

    points = read_back("in.las")
    np.testing.assert_allclose(points[:, :3], records["steps"] * 0.001 + MAP_CORNER, 0, 1e-8)
    if "rgb" in records.dtype.names:
        np.testing.assert_array_equal(points[:, 3:], records["rgb"] >> 8)


@pytest.mark.parametrize("version, point_format", [("1.2", 2), ("1.3", 2), ("1.4", 7)])
def test_las_is_written_in_each_version(version, point_format):
    places = (MAP_CORNER + directions(30) * 100).round(3)
    vol("merge-points", write_xyz("in.xyz", places, [[255, 128, 0]] * 30), "-o", "out.las",
        "--las-version", version)
    written, records, kind = read_las("out.las")
    np.testing.assert_allclose(written, places, rtol=0, atol=1e-9)
    assert kind == (version, point_format) and (records["rgb"] == [65535, 32896, 0]).all()
    assert "merge-points" in vol("history", "out.las").stdout


def patch(path, *changes):
    data = bytearray(Path(path).read_bytes())
    for at, form, value in changes:
        struct.pack_into(form, data, at, value)
    Path(path).write_bytes(data)
    return path


@pytest.mark.parametrize("minor, encoding", [(0, 0), (1, 0), (2, 1), (3, 9), (4, 25)])
def test_las_keeps_only_the_flags_that_are_known_and_still_true(minor, encoding):
    """The waveforms are not written, and version 1.0 marks each of its notes."""
    records = make_records(1)
    size = {3: 235, 4: 375}.get(minor, 227)
    patch(write_las("in.las", records, 1, minor), (6, "<H", 0xffff), (size, "<H", 0xaabb))
    vol("convert", "in.las", "-o", "out.las")
    data = Path("out.las").read_bytes()
    assert read_las("out.las")[1].tobytes() == records.tobytes()
    assert (data[6:8], data[size:size + 2]) == (struct.pack("<H", encoding), b"\0\0")


def test_las_15_becomes_14_with_its_times_on_the_standard_clock():
    records = make_records(6)
    records["time"] = np.arange(len(records))
    patch(write_las("in.las", records, 6, 5), (6, "<H", 0x51), (391, "<H", 1400))
    vol("convert", "in.las", "-o", "out.las")
    _, written, kind = read_las("out.las")
    assert kind == ("1.4", 6) and Path("out.las").read_bytes()[6] == 0x11
    assert np.array_equal(written["time"], records["time"] + 4e8)


@pytest.mark.parametrize("minor", [3, 4])
def test_a_las_header_may_be_as_short_as_an_older_versions(minor):
    patch(write_las("in.las", make_records(1), 1, 2), (25, "B", minor))
    assert vol_json("info", "in.las")["count"] == 50


def test_the_older_of_two_counts_of_points_wins():
    patch(write_las("in.las", make_records(1), 1, 4), (247, "<Q", 20))
    assert "both 50 and 20" in vol("convert", "in.las", "-o", "out.las").stderr
    assert len(read_las("out.las")[1]) == 50


def test_an_index_of_the_old_las_file_is_not_passed_on():
    write_las("in.las", make_records(6), 6, 4, tail=b"index")
    patch("in.las", (-63, "16s", b"LAStools"), (-47, "<H", 30))
    vol("convert", "in.las", "-o", "out.las")
    data = Path("out.las").read_bytes()
    assert b"LAStools" not in data and data[235:247] == bytes(12)


def test_an_older_las_keeps_what_it_can_hold():
    records = make_records(7)
    records["returns"], records["class"], records["angle"] = 0x32, 6, 5000
    vol("convert", write_las("in.las", records, 7, 4), "-o", "out.las", "--las-version", "1.2")
    _, written, kind = read_las("out.las")
    assert kind == ("1.2", 3) and (written["angle"] == 30).all()
    assert (written["returns"] & 63 == 0o32).all() and (written["class"] & 31 == 6).all()
    for field in "steps", "intensity", "source", "time":
        assert written[field].tobytes() == records[field].tobytes()


def test_a_moved_survey_keeps_its_records_and_its_precision():
    records = make_records(1)
    records["steps"] //= 100
    Path("shift.txt").write_text("1 0 0 0.00025\n0 1 0 0\n0 0 1 0\n0 0 0 1\n")
    vol("apply-transform", write_las("in.las", records, 1, 2), "--transform", "shift.txt",
        "-o", "out.las")
    places, written, _ = read_las("out.las")
    np.testing.assert_allclose(places, records["steps"] * 0.001 + MAP_CORNER + [0.00025, 0, 0],
                               rtol=0, atol=5e-5)
    np.testing.assert_array_equal(written["intensity"], records["intensity"])


@pytest.mark.parametrize("length", [50, 300, 400, -70, -2])
def test_a_cut_las_is_refused(length):
    data = Path(write_las("in.las", make_records(6), 6, 4, tail=b"after")).read_bytes()
    Path("cut.las").write_bytes(data[:length])
    assert "cut short" in refusal("info", "cut.las")


@pytest.mark.parametrize("at, form, value, cause", [
    (247, "<Q", 1 << 62, "cut short"), (104, "B", 0x86, "LAZ"), (105, "<H", 0, "header is wrong"),
    (96, "<I", 10, "header is wrong"), (131, "<d", np.nan, "scale"), (25, "B", 9, "LAS 1.9"),
])
def test_a_wrong_las_header_is_refused(at, form, value, cause):
    patch(write_las("bad.las", make_records(6), 6, 4), (at, form, value))
    assert cause in refusal("info", "bad.las")


def test_a_scale_too_fine_for_the_points_is_refused():
    write_xyz("in.xyz", POINTS)
    assert "--las-scale" in refusal("convert", "in.xyz", "-o", "out.las", "--las-scale", 1e-9)
    assert not Path("out.las").exists()
