"""Small sound files for each fuzz target to start from, mostly by the tests' own writers.

A function named after a target yields, for each seed, the names of the files that it has written.
"""
import contextlib
import importlib
import json
import sqlite3
import struct
import sys
import tempfile
from pathlib import Path

import h5py
import nibabel
import numpy as np
from PIL import Image

from clouds import write_las
from formats import OBLIQUE, sample
from harness import ROOT, vol, vol_json, write_nifti
from samples import make_causal_models, make_warp
from shapes import cube, write_obj
from worlds import meadow

SEEDS = {}
VOXELS = sample((3, 2, 2))


def target(function):
    SEEDS[function.__name__] = function


def make_seeds(name):
    """Each as one string of bytes: see bundle.h."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        return [b"\n".join(f">>>> {file}\n".encode() + Path(file).read_bytes() for file in files)
                for files in SEEDS[name]()]


def tests_of(name):
    folder, _, module = name.partition("/")
    sys.path.append(str(ROOT / "tests" / folder))
    return importlib.import_module(f"test_{module}")


def write(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def options(**pairs):
    return write("options", "".join(f"{name.replace('_', '-')}\n{value}\n"
                                    for name, value in pairs.items()))


def convert(source, name, *words):
    vol("convert", source, *words, "-o", name)
    return name


def scan(frames=()):
    return write_nifti("scan.nii", sample((3, 2, 2, *frames)), affine=OBLIQUE)


def box():
    write_obj("box.obj", cube())
    return "box.obj"


def squares():
    Image.new("RGB", (2, 2), "red").save("a.png")
    write("a.mtl", "newmtl picture\nmap_Kd -s 1 1 1 a.png\nnewmtl burnt orange\nKd 1 .4 0\nd 1\n")
    return write("a.obj", tests_of("io/materials").SQUARES.replace("my library", "a"))


@target
def nifti():
    yield scan([2]),
    yield convert(scan(), "a.nii.gz"),
    yield convert(scan(), "a.nii", "--nifti-version", 2, "--nifti-byte-order", "big"),
    yield convert(scan(), "a.hdr"), "a.img"
    yield convert(scan(), "b.hdr", "--nifti-version", "analyze"), "b.img"


@target
def nrrd():
    tests = tests_of("io/nrrd")
    for encoding, encode in tests.ENCODERS.items():
        yield tests.write(encode(VOXELS.tobytes()), encoding=encoding, sizes="3 2 2"),
    yield convert(scan([2]), "b.nrrd"),
    parts = [write(f"z{z}", b"\n" + bytes(14)) for z in (1, 2)]
    for files in "z%d 1 2 1 2", "LIST 2\nz1\nz2":
        yield tests.write(b"", "a.nhdr", sizes="3 2 2", spacings="1 2 nan", units='"mm" "cm" ""',
                          kinds="space space list", centers="cell node ???", line_skip=1,
                          byte_skip=2, data_file=files), *parts


@target
def metaimage():
    tests = tests_of("io/metaimage")
    yield convert(scan([2]), "b.mha"),
    yield convert(scan(), "c.mha", "--compress"),
    yield tests.write(b"1 2 3 4 5 6", DimSize="1 1 2", ElementNumberOfChannels=3, BinaryData="F"),
    parts = [write(f"z{z}", bytes(14)) for z in (1, 2)]
    for files in "z%d 1 2 1", "LIST 2D\nz1\nz2":
        yield tests.write(b"", files, DimSize="3 2 2", HeaderSize=-1, ElementSize="1 2 3"), *parts


@target
def plain():
    for name in "a.mgh", "a.mgz", "a.mrc", "a.npy":
        yield convert(scan(), name),
    yield convert(scan([2]), "b.mgh"),
    yield tests_of("io/mrc").write(order=">"),
    np.save("b.npy", np.asfortranarray(VOXELS, ">f4"))
    yield "b.npy",
    yield write("a.raw", bytes(26)), options(raw_shape="3,2,2", raw_type="int16", raw_offset=2)


@target
def tiff():
    tests = tests_of("io/tiff")
    series = sample((3, 2, 2, 2))
    for settings in ({"compression": "zlib", "predictor": True}, {"tile": (16, 16)},
                     {"bigtiff": True, "byteorder": ">"},
                     {"imagej": True, "metadata": {"axes": "TZYX", "spacing": 2, "unit": "um"}},
                     {"ome": True, "metadata": {"axes": "CZYX", "PhysicalSizeX": 2}}):
        yield tests.write(series, **settings),
    yield convert(scan(), "b.tif"),
    yield convert(scan([2]), "b.ome.tif"),
    for mode in "1", "P", "RGBA", "I;16":
        for name in "c.tif", "c.png":
            Image.new(mode, (3, 2)).save(name)
            yield name,


@target
def folder():
    tests = tests_of("io/dicom")
    for syntax in (tests.uid.ExplicitVRLittleEndian, tests.uid.ImplicitVRLittleEndian,
                   tests.uid.ExplicitVRBigEndian, tests.uid.RLELossless):
        for count in 1, 3:
            tests.write(sample((3, 2, count)), folder=".", syntax=syntax)
            yield "123"[:count]
    tests.write_jpeg([tests.encode(sample((16, 24, 3), "uint8"))], fragments=2)
    yield write("1", Path("in/1").read_bytes()),
    lossless = b"\xff\xd8\xff\xc3" + struct.pack(">HBHHB", 11, 16, 16, 24, 1) + bytes(30)
    for syntax, frame in ((tests.uid.JPEG2000, tests.encode(np.ones((16, 24), "u2"), "JPEG2000")),
                          (tests.uid.JPEGLosslessSV1, lossless)):
        tests.write_encoded([frame], syntax, (16, 24))
        yield write("1", Path("in/1").read_bytes()),
    for extension in "png", "tif":
        names = [f"a{number}.{extension}" for number in (9, 10, 11)]
        for name in names:
            Image.new("L", (3, 2)).save(name)
        yield names


@target
def segy():
    tests = tests_of("io/segy")
    for code, order in (5, ">"), (3, "<"), (7, ">"):
        yield tests.write_segy(tests.noise((2, 3, 2)), code, order),
    yield tests.write_segy(tests.noise((2, 2, 2)), cells=[(0, 1), (1, 0), (0, 0)], lines=(9, 21)), \
        options(inline_byte=9, crossline_byte=21)


@target
def hdf5():
    tests = tests_of("io/hdf5")
    yield convert(scan([2]), "a.h5"),
    for settings in {}, {"compression": "gzip", "shuffle": True}, {"compression": "lzf"}:
        yield tests.plain(np.ones((4, 4, 4), ">i2"), {"element_size_um": [1., 2, 3]}, **settings),
    surveys = tests_of("io/segy")
    for name in "a.h5", convert(surveys.write_segy(surveys.noise((2, 2, 2))), "survey.h5"):
        with h5py.File(name) as ours, h5py.File("unchecked.h5", "w") as copy:
            copy_without_checksums(ours, copy)
        yield "unchecked.h5",
    yield tests_of("io/minc").write_minc("zspace,yspace,xspace", np.ones((2, 2, 3), "u1"), 1),


def copy_without_checksums(group, copy):
    copy.attrs.update(group.attrs)
    for name, item in group.items():
        if isinstance(item, h5py.Group):
            copy_without_checksums(item, copy.create_group(name))
        else:
            copy.create_dataset(name, data=item[()], chunks=item.chunks).attrs.update(item.attrs)


@target
def ply():
    for name, content in tests_of("io/meshes").BOXES.items():
        if not name.endswith(".obj"):
            yield write(name, content),
    yield convert(box(), "a.stl"),
    yield convert(squares(), "a.ply"), *map(str, Path().glob("a*.png"))
    yield convert(write("a.xyz", "1 2 3 0 0 1\n4 5 6 1 0 0\n"), "b.ply"),


@target
def obj():
    yield write("b.obj", tests_of("io/meshes").BOXES["relative.obj"]),
    yield squares(), "a.mtl", "a.png"
    yield write("c.obj", "o a\nv 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 0 1 \\\n0 0 0 1\nvn 0 0 1\ng b\n"
                         "f 1//1 2//1 3//1\n"),


@target
def gltf():
    tests = tests_of("io/gltf")
    document = tests.make_document()
    document["nodes"] = [{"children": [1], "rotation": [0, 0, 0, 1], "scale": [1, 2, 3]},
                         {"mesh": 0, "matrix": np.eye(4, dtype=int).ravel().tolist()}]
    yield tests.save(document),
    document["buffers"][0]["uri"] = "a.bin"
    document["meshes"][0]["primitives"][0]["mode"] = 5
    yield tests.save(document), write("a.bin", bytes(range(8)) * 13)
    document = tests.make_document()
    primitive = tests.get_primitive(document)
    primitive["targets"] = [{"POSITION": 0}]
    primitive["attributes"].update(
        JOINTS_0=tests.add_accessor(document, [[0, 1, 0, 0]] * 8, "u1"),
        WEIGHTS_0=tests.add_accessor(document, [[.5, .5, 0, 0]] * 8))
    document["skins"] = [{"joints": [1, 1],
                          "inverseBindMatrices": tests.add_accessor(document, [np.eye(4)] * 2)}]
    document["nodes"] = [{"mesh": 0, "skin": 0, "weights": [2]}, {"translation": [5, 0, 0]}]
    document["scenes"][0]["nodes"] = [0, 1]
    document["accessors"][0]["sparse"] = {
        "count": 1, "indices": {"bufferView": 1, "componentType": 5121},
        "values": {"bufferView": 0}}
    yield tests.save(document),
    yield convert(box(), "a.glb"),
    yield convert(squares(), "b.glb"),


@target
def gifti():
    shape = cube()
    for encoding in "ASCII", "B64BIN", "B64GZ":
        arrays = [nibabel.gifti.GiftiDataArray(values, intent, values.dtype.name, encoding)
                  for values, intent in ((np.float32(shape.positions), "pointset"),
                                         (np.int32(shape.triangles), "triangle"),
                                         (np.arange(8, dtype="i4"), "label"))]
        yield write("a.gii", nibabel.GiftiImage(darrays=arrays).to_bytes()),
    yield convert(box(), "b.gii"),


@target
def points():
    for point_format, minor in (0, 2), (3, 3), (7, 4):
        records = tests_of("cloud/files").make_records(point_format, 3)
        yield write_las("a.las", records, point_format, minor, tail=b"end" * (minor == 4)),
    yield write("a.xyz", "# a scan\n2\n1 2 3 255 0 0\n4.5 -5 6e1 0 9 9\n"),
    yield write("a.csv", "X;Y;Z;nx;ny;nz;intensity\r\n1,5;2;3;0;0;1;7\r\n4;5;\"6\";1;0;0;8\r\n"),
    yield write("b.csv", "a,1,2,3\nb,4,5,6\n"), options(point_columns="2,3,4")


@target
def vox():
    tests = tests_of("world/vox")
    model = tests.model((4, 2, 2), (3, 1, 0, 7))
    yield tests.pack(model),
    yield tests.pack(model, tests.transform(0, 1, 0, _r="17", _t="10 0 0"),
                     tests.chunk(b"nGRP", tests.ints(1, 0, 1, 2)), tests.transform(2, 3),
                     tests.shape(3, 0), tests.chunk(b"LAYR", tests.ints(0, 0, -1)),
                     tests.chunk(b"MATL", tests.ints(7) + tests.fields(_type="_emit", _emit="1"))),
    yield tests.pack(model, tests.chunk(b"RGBA", bytes(1024))), options(vox_model=0)


@target
def world():
    yield meadow("8,8,8"),
    vol("world-import", scan(), "-o", "a.volworld")
    yield "a.volworld",
    yield convert("a.volworld", "a.volzones"), *map(str, Path().glob("a_*.png"))
    for path in "a.volworld", meadow("8,8,8"):
        database = sqlite3.connect(path)
        settings = json.loads(database.execute("SELECT settings FROM world").fetchone()[0])
        regions = database.execute("SELECT blocks FROM regions").fetchall()
        database.close()
        settings["palette"] = [settings["palette"][1], "others"]
        yield write("settings", json.dumps(settings, separators=",:")), \
            *(write(f"region{index}", row[0]) for index, row in enumerate(regions))


@target
def table():
    yield write("a.csv", 'subject,file,age\r\n"a ""b""",a.nii,3.5\r\nc,"c\n.nii",n/a\r\n'),
    yield write("a.csv", "\ufeffsep=;\nid;größe\n01;1.234,5\n02;−3\n"),
    yield write("a.tsv", "# note\na\tb\n1\t2e3\n\t-inf\n"), options(table_decimal="point")
    yield write("a.txt", "1 2 3\n4 5 6\n"),
    yield write("lookup.txt", "1 Precentral_L 2001\r\n2 Precentral_R 2002\r\n"),
    yield write("lookup.txt",
                "# No. Name R G B A\n0 Unknown 0 0 0 0\n2 White-Matter 245 245 245 0\n"),
    yield write("lookup.txt", '1 255 0 0 1 1 1 "Left hand"\n'),
    yield write("lookup.tsv", "index\tname\tcolor\n1\tone\t#ff0000\n"),
    yield write("lookup.csv", "id,name,red,green,blue\n1,\"a, b\",1,2,3\n"),


@target
def transform():
    tests = tests_of("align/transforms")
    yield write("move.txt", "0.98 -0.17 0 4\n0.17 0.98 0 -2\n0 0 1 1.5\n0 0 0 1\n"),
    make_warp("warp.txt")
    yield "warp.txt",
    yield tests.write_itk("a.tfm", ("CompositeTransform", "", ""), tests.AFFINE, tests.SHIFT,
                          tests.EULER, ("Similarity3DTransform", tests.VERSOR + " 2", "1 2 3")),
    yield write("a.mat", b"".join(
        struct.pack("<5i", 10, len(numbers), 1, 0, len(name)) + name + np.float32(numbers).tobytes()
        for name, numbers in ((b"AffineTransform_float_3_3\0", tests.AFFINE[1].split()),
                              (b"fixed\0", [1, 2, 3])))),
    yield write("b.mat", Path("move.txt").read_text()), scan(), \
        options(fsl_moving="scan.nii", fsl_fixed="scan.nii")


@target
def design():
    sidecar = write("sub-1_task-a_bold.json",
                    '{"RepetitionTime": 2, "SliceTiming": [0, 1.5], "TaskName": "a", "B": true}')
    yield write("events.tsv", "onset\tduration\ttrial_type\tmodulation\n2\t6\tface\t1\n"
                              "12\tn/a\thouse\t-.5\n"), sidecar
    yield write("run2_face.txt", "2 6 1\n12 0 1\n"), write("task-a_bold.json", '{"A": {"b": []}}')
    for text in "a - b, (a + b) / 2 - 0.5 * face", "2-back − left hand":
        yield write("contrast", text),
    make_causal_models(Path())
    yield "models.txt",
    yield write("models.txt",
                'Version: 1\nRegions = "Left-V1", early and late # why\ninputs face\n'
                "input both = face + house\nearly <-> late → Left-V1\n"
                "both drives late\n"),


@target
def expression():
    for text in ("where(a > 0.5 && !isnan(b), -a ** 2, max(a, b) % 3)", "x * i + pi / 1e-3",
                 "a == 9007199254740993 or not b ? round(a × 2) : atan2(y, t) − pi"):
        yield write("text", text),


@target
def recipe():
    for path in sorted((ROOT / "data/recipes").glob("*.vol")):
        yield write("a.vol", path.read_text()), write("arguments", "a.nii")
    for op in vol_json("list"):
        yield write("a.vol", op["example"]),
    yield write("a.vol", "version 1" + tests_of("recipe/variables").RECIPE), \
        write("arguments", "a.nii --fwhm=3 --surface b.ply")
    for name in "a.nii", "a.nrrd", "a.mha", "a.tif":
        vol("smooth", scan(), "--fwhm", 2, "-o", name)
        yield name,
    yield convert(box(), "a.stl"), "a.stl.vol"
    yield convert(box(), "a.ply"),
    write("subjects.csv", "subject,file,age\na,scan.nii,3\n")
    vol("batch", write("a.vol", "stats\n"), "--subjects", "subjects.csv", "--table", "out/a.csv")
    yield write("plan", next(Path().rglob(".vol-batch/plan")).read_bytes()
                .replace(bytes(Path.cwd()), b"." + b"/" * (len(bytes(Path.cwd())) - 1))),


@target
def scene():
    text = ("[volscene]\nversion=1\n[step 1]\nrun=read scan.nii\n[step 2]\ninput=@1\n"
            "run=threshold --min 3\n[layer 1]\ndata=@2\n{}\n[scene]\n{}\n")
    for layer, view in (
            ("colormap=viridis\nwindow=0,0.8\nthreshold=1", "view=axial\ncursor=1,2,3\nzoom=2"),
            ("transfer=40,black,0/120,#ffe0c0,0.8\nname=a", "clip=90,0,2\nbackground=#102030"),
            ("opacity=0.5\noutline=true", "rulers=0,0,0,1,1,1\nangles=1,0,0,0,0,0,0,1,0\nframe=0")):
        yield write("a.volscene", text.format(layer, view)), scan()
