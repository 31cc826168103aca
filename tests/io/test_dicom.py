import io
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom import uid
from pydicom.pixel_data_handlers.util import convert_color_space

from formats import check_cuts, check_reads, sample
from harness import BUILD, ENVIRONMENT, refusal, vol, vol_json

VOXELS = sample((6, 4, 5), "int16")
AXIAL = np.array([[-0.5, 0, 0, 20], [0, -0.75, 0, 35], [0, 0, 2, 110], [0, 0, 0, 1]])
TILTED = np.array([[-0.5, 0, 0, 20], [0, -0.72, 0, 35], [0, -0.21, 2, 110], [0, 0, 0, 1]])
SAGITTAL = np.array([[0, 0, 2, 20], [-0.5, 0, 0, 35], [0, -0.75, 0, 110], [0, 0, 0, 1]])


@pytest.fixture(autouse=True)
def leaves_no_temporary_files(tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setitem(ENVIRONMENT, "VOL_TMPDIR", str(tmp_path / "temporary"))
    yield
    assert os.listdir(tmp_path / "temporary") == []


def write(voxels=VOXELS, affine=AXIAL, folder="in", series=3, numbers=None, heights=None,
          syntax=uid.ExplicitVRLittleEndian, preamble=True, **tags):
    """A file for each slice, named by its number."""
    lps = np.diag([-1, -1, 1]) @ affine[:3]
    spacing = np.linalg.norm(lps[:, :2], axis=0)
    Path(folder).mkdir(parents=True, exist_ok=True)
    for z in range(voxels.shape[2]):
        number = z + 1 if numbers is None else numbers[z]
        image = pydicom.Dataset()
        image.file_meta = pydicom.dataset.FileMetaDataset()
        image.file_meta.TransferSyntaxUID = syntax
        image.update({
            "SOPClassUID": uid.CTImageStorage, "SOPInstanceUID": f"2.25.{series}.{number}",
            "Modality": "CT", "SeriesInstanceUID": f"2.25.{series}", "SeriesNumber": series,
            "InstanceNumber": number, "SliceThickness": 3, "ImageType": ["ORIGINAL", "PRIMARY"],
            "ReferencedImageSequence": [pydicom.Dataset()],
            "ImagePositionPatient": list((lps @ [0, 0, heights[z] if heights else z, 1]).round(6)),
            "ImageOrientationPatient": list((lps[:, :2] / spacing).T.ravel().round(8)),
            "PixelSpacing": list(spacing[::-1].round(8)), "Columns": voxels.shape[0],
            "Rows": voxels.shape[1], "SamplesPerPixel": 1, "BitsAllocated": 16, "BitsStored": 16,
            "HighBit": 15, "PhotometricInterpretation": "MONOCHROME2",
            "PixelRepresentation": int(voxels.dtype.kind == "i"), **tags})
        image["ReferencedImageSequence"].is_undefined_length = True
        image.is_implicit_VR = syntax.is_implicit_VR
        image.is_little_endian = syntax.is_little_endian
        page = voxels[..., z] if syntax.is_little_endian else voxels[..., z].byteswap()
        image.add_new("PixelData", "OW", page.tobytes("F"))
        if syntax == uid.RLELossless:
            image.compress(syntax, np.ascontiguousarray(page.T))
        if not preamble:
            del image.file_meta
        image.save_as(f"{folder}/{number}", write_like_original=not preamble)
    return folder


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian,
                                    uid.ExplicitVRBigEndian, uid.RLELossless], ids=str)
def test_syntaxes(syntax):
    check_reads(write(syntax=syntax), VOXELS, affine=AXIAL, modality="CT", series="3")
    check_cuts("in/3")


def test_no_preamble():
    check_reads(write(syntax=uid.ImplicitVRLittleEndian, preamble=False), VOXELS, affine=AXIAL)


@pytest.mark.parametrize("numbers", [(1, 2, 3, 4, 5), (5, 4, 3, 2, 1), (3, 1, 5, 2, 4)])
@pytest.mark.parametrize("affine,tags", [
    (AXIAL, {}), (TILTED, {"GantryDetectorTilt": -16.26}), (TILTED, {}),
    (SAGITTAL, {"Modality": "MR", "MRAcquisitionType": "3D"})])
def test_slices_lie_where_their_headers_say(affine, tags, numbers):
    voxels = sample((6, 4, 5), "uint16")
    check_reads(write(voxels, affine, numbers=numbers, **tags), voxels, affine=affine)


def test_slices_a_few_micrometres_apart():
    fine = AXIAL * [0.002, 0.002, 0.002, 1]
    check_reads(write(affine=fine), VOXELS, spacing=pytest.approx([0.001, 0.0015, 0.004]))


def test_rescaling():
    write(RescaleSlope=2, RescaleIntercept=-1024)
    assert vol_json("probe", "in", "--index", "3,2,1")["value"] == 2.0 * VOXELS[3, 2, 1] - 1024


def test_several_series_are_listed():
    write(folder="in/-o $(x); y/a", SeriesDescription="bone")
    write(VOXELS[::-1], SAGITTAL, "in/b", series=12, SeriesDescription="soft")
    message = refusal("info", "in")
    assert "--series 3   CT, 5 files of 6×4  bone\n  --series 12   CT" in message
    assert "no series '4'" in refusal("info", "in", "--series", 4)
    check_reads("in", VOXELS, "--series", 3)
    check_reads("in", VOXELS[::-1], "--series", 12, affine=SAGITTAL)


def test_a_localiser_within_the_series():
    write()
    write(VOXELS[..., :1], SAGITTAL, numbers=[9])
    assert "--series 3.2   CT, 1 file" in refusal("info", "in")
    check_reads("in", VOXELS, "--series", "3.1")


def test_echoes_are_choices():
    write(Modality="MR", EchoNumbers=1, EchoTime=10)
    write(VOXELS[::-1], numbers=range(6, 11), Modality="MR", EchoNumbers=2, EchoTime=20)
    assert "--series 3_e2" in refusal("info", "in")
    check_reads("in", VOXELS[::-1], "--series", "3_e2", affine=AXIAL)


def test_copies_and_other_files_are_passed_over():
    shutil.copy(write() + "/2", "in/2 (copy)")
    Path("in/README.txt").write_text("A disc")
    check_reads("in", VOXELS)


def test_one_file_is_one_slice():
    assert "give the folder" in vol("info", write() + "/2").stderr


@pytest.mark.parametrize("heights,cause", [
    ([0, 1, 2, 4, 5], "gap of 4 mm between those at 114 and 118 mm, where the step is 2 mm"),
    ([0, 1, 2, 3.3, 4.6], "unevenly spaced"),
    ([0, 1, 2, 0, 1], "1 images at 114 mm, and 2"),
])
def test_missing_slices_are_refused(heights, cause):
    assert cause in refusal("info", write(heights=heights))


def test_rounded_positions_are_not_a_gap():
    check_reads(write(heights=[0, 1.03, 1.98, 3.02, 4]), VOXELS, affine=AXIAL)


def test_a_cut_file_is_named():
    os.truncate(write() + "/5", 600)
    assert "in: 5: The file is truncated" in refusal("info", "in")


def test_names_that_look_like_options_never_reach_dcm2niix():
    for file in list(Path(write(folder="-o")).iterdir()):
        file.rename(f"-o/-{file.name} --version")
    check_reads("./-o", VOXELS)


def test_links_in_a_circle_and_pipes_are_passed_over():
    write()
    os.mkfifo("in/pipe")
    for number in range(30):
        Path(f"in/loop{number}").symlink_to(".")
    check_reads("in", VOXELS)


def write_encoded(frames, syntax, shape, fragments=1, **tags):
    image = pydicom.dcmread(write(VOXELS[..., :1]) + "/1")
    image.file_meta.TransferSyntaxUID = syntax
    image.update({"Rows": shape[0], "Columns": shape[1], "NumberOfFrames": len(frames), **tags})
    del image.ImagePositionPatient, image.ImageOrientationPatient
    image.add_new("PixelData", "OB", pydicom.encaps.encapsulate(frames, fragments))
    image["PixelData"].is_undefined_length = True
    image.save_as("in/1")
    return "in"


def write_jpeg(frames, shape=(16, 24), photometric="YBR_FULL", **options):
    return write_encoded(frames, uid.JPEGBaseline8Bit, shape, BitsAllocated=8, BitsStored=8,
                         HighBit=7, PixelRepresentation=0, PhotometricInterpretation=photometric,
                         SamplesPerPixel=1 if "MONO" in photometric else 3, PlanarConfiguration=1,
                         **options)


def encode(pixels, format="JPEG", mode=None, **options):
    buffer = io.BytesIO()
    Image.fromarray(pixels, mode).save(buffer, format, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("photometric,shape", [("YBR_FULL_422", (3, 16, 24, 3)),
                                               ("MONOCHROME2", (3, 16, 24))])
def test_frames_of_jpeg_in_several_fragments(photometric, shape):
    frames = [encode(frame) for frame in sample(shape, "uint8")]
    decoded = np.array([np.asarray(Image.open(io.BytesIO(frame))) for frame in frames])
    check_reads(write_jpeg(frames, photometric=photometric, fragments=2), decoded.swapaxes(0, 2))


@pytest.mark.parametrize("syntax,planar", [
    (uid.ExplicitVRLittleEndian, 1), (uid.ImplicitVRLittleEndian, 0), (uid.RLELossless, 0)])
def test_ycbcr_becomes_rgb(syntax, planar):
    stored = sample((2, 4, 6, 3), "uint8")
    image = pydicom.dcmread(write(VOXELS[..., :1], syntax=syntax) + "/1")
    del image.ImagePositionPatient, image.ImageOrientationPatient
    image.update(dict(BitsAllocated=8, BitsStored=8, HighBit=7, PixelRepresentation=0,
                      SamplesPerPixel=3, PhotometricInterpretation="YBR_FULL", NumberOfFrames=2,
                      PlanarConfiguration=planar))
    if syntax == uid.RLELossless:
        image.compress(syntax, stored)
    else:
        image.PixelData = (np.moveaxis(stored, 3, 1) if planar else stored).tobytes()
    image.save_as("in/1")
    check_reads("in", convert_color_space(stored, "YBR_FULL", "RGB").swapaxes(0, 2))


def test_jpeg_that_only_the_header_calls_rgb():
    """Pillow stores YCbCr as it is given, and its JFIF segment says so: that is cut out."""
    colours = np.full((16, 24, 3), (200, 30, 90), "uint8")
    stream = encode(colours, mode="YCbCr", subsampling=0, quality=100)
    check_reads(write_jpeg([stream[:2] + stream[20:]], photometric="RGB"),
                colours.swapaxes(0, 1)[:, :, None])


def test_jpeg_that_does_not_fit_its_header():
    stream = encode(sample((16, 24, 3), "uint8"))
    assert "not of the size" in refusal("info", write_jpeg([stream], (24, 16)))
    assert "corrupt" in refusal("info", write_jpeg([stream[:-100]]))
    assert "corrupt" in refusal("info", write_jpeg([stream], NumberOfFrames=2))
    assert "too large" in refusal("info", write_jpeg([stream], (60000, 60000), NumberOfFrames=99))
    stream = encode(sample((16, 24), "uint16"), "JPEG2000")
    assert "not of the size" in refusal("info", write_encoded([stream], uid.JPEG2000, (24, 16)))


def test_signed_values_in_an_unsigned_stream():
    path = Path(pydicom.data.__file__).with_name("test_files") / "J2K_pixelrep_mismatch.dcm"
    voxels = pydicom.dcmread(path).pixel_array.T[..., None]
    assert voxels.min() == -2000
    check_reads(path, voxels)


def test_dcm2niix_is_missing():
    assert "apt install dcm2niix" in refusal("info", write(), env={"PATH": "/nowhere"})


def stand_in(script):
    Path("dcm2niix").write_text(f"#!/bin/sh\n{script}\n")
    Path("dcm2niix").chmod(0o755)
    return {"PATH": f"{Path.cwd()}:{os.environ['PATH']}"}


def test_dcm2niix_fails():
    env = stand_in("touch volume.nii; echo 'Error: no codec'; exit 1")
    assert "dcm2niix cannot convert it: Error: no codec" in refusal("info", write(), env=env)


@pytest.mark.parametrize("stop,status", [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_stopping_leaves_nothing(stop, status):
    env = stand_in(f"touch '{Path.cwd()}/started'; exec sleep 900")
    process = subprocess.Popen([BUILD / "vol", "info", write()], env={**ENVIRONMENT, **env})
    while not Path("started").exists() and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(stop)
    assert process.wait(60) == status

    if stop == signal.SIGKILL:  # the next run removes what is left, once that is not new
        os.utime(next(Path("temporary").iterdir()), (0, 0))
        vol("info", "in")
