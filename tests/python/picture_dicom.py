"""Writes DICOM with pydicom, and its compressed frames with imagecodecs."""

import io

import imagecodecs
import numpy as np
import pydicom
from picture_scene import HEIGHT, WIDTH, Format, Picture, between, indexed, paint, ycbcr
from pydicom import uid

SYNTAXES = {
    "explicit": uid.ExplicitVRLittleEndian,
    "implicit": uid.ImplicitVRLittleEndian,
    "big-endian": uid.ExplicitVRBigEndian,
    "deflated": uid.DeflatedExplicitVRLittleEndian,
    "rle": uid.RLELossless,
    "jpeg": uid.JPEGBaseline8Bit,
    "jpeg-12": uid.JPEGExtended12Bit,
    "jpeg-lossless": uid.JPEGLosslessSV1,
    "jpeg-ls": uid.JPEGLSLossless,
    "jpeg-2000": uid.JPEG2000Lossless,
}
PHOTOMETRICS = {
    "grey": "MONOCHROME2",
    "inverted": "MONOCHROME1",
    "rgb": "RGB",
    "ycbcr": "YBR_FULL",
    "palette": "PALETTE COLOR",
}
SLOPE, INTERCEPT = 1.5, -1024


def grey_samples(mix, file):
    """The stored values, what they show, and the flags. The rescale and the window go into `file`."""
    top, flags = 2**mix.bits - 1, ()
    samples, shown = paint(mix.but(colour="grey"), top)
    if mix.is_signed:
        samples = np.int16(np.int32(samples) - (top + 1) // 2)
    values = np.float64(samples)
    if mix.rescaled:
        file.RescaleSlope, file.RescaleIntercept = SLOPE, INTERCEPT
        values = values * SLOPE + INTERCEPT
    low, span = values.min(), np.ptp(values)
    if "window" in mix.levels:  # of several, the first is the default
        centre, width = round(low + 0.45 * span), round(0.7 * span)
        file.WindowCenter, file.WindowWidth = ([centre, 0], [width, 9]) if mix.frames > 1 else (centre, width)
        shown = between(values, centre - width / 2, centre + width / 2 - 1)
    if "range" in mix.levels:
        flags = ("--range", round(low + 0.3 * span), round(low + 0.95 * span))
        shown = between(values, *flags[1:])
    return samples, 1 - shown if mix.colour == "inverted" else shown, flags


def palette_samples(mix, file):
    indices, palette, shown = indexed(mix, 256)
    for name, column in zip(("Red", "Green", "Blue"), palette.T, strict=True):
        file.add_new(f"{name}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        file.add_new(
            f"{name}PaletteColorLookupTableData", "OW", (np.uint16(column) << 8 | 128).astype(words(mix)).tobytes()
        )
    return indices[..., None], shown


def words(mix):
    return ">u2" if mix.syntax == "big-endian" else "<u2"


def compressed(mix, frame):
    if mix.syntax == "jpeg-2000":
        return imagecodecs.jpeg2k_encode(frame, codecformat="j2k", bitspersample=mix.bits, reversible=True, mct=False)
    if mix.is_signed:  # these codecs take the stored bits as they are
        frame = frame.view(np.uint16) & (2**mix.bits - 1)
    if mix.syntax == "jpeg-ls":
        return imagecodecs.jpegls_encode(frame, bitspersample=mix.bits, spiff=False)
    # Told that lossless samples are YCbCr, libjpeg-turbo names the wrong Huffman table, and cannot read its own file.
    space = {"rgb": "RGB", "ycbcr": "YCbCr" if mix.is_lossy else "RGB"}.get(mix.colour)
    options = {"level": 99, "subsampling": "444"} if mix.is_lossy else {"lossless": True, "predictor": 1}
    return imagecodecs.jpeg8_encode(frame, bitspersample=mix.bits, colorspace=space, outcolorspace=space, **options)


def add_pixels(mix, file, frames):
    if mix.syntax.startswith("jpeg"):
        streams = [compressed(mix, np.ascontiguousarray(frame.squeeze())) for frame in frames]
        pieces, has_table = (3, True) if mix.fragments else (1, False)
        file.add_new("PixelData", "OB", pydicom.encaps.encapsulate(streams, pieces, has_table))
    elif mix.syntax == "rle":
        file.compress(uid.RLELossless, frames.squeeze(), encoding_plugin="pydicom", generate_instance_uid=False)
    else:
        frames = frames.transpose(0, 3, 1, 2) if mix.planar else frames
        data = frames.astype(words(mix) if mix.bits > 8 else np.uint8).tobytes()
        file.add_new("PixelData", "OW" if mix.bits > 8 else "OB", data + bytes(len(data) % 2))


def add_icon(file):
    """A small picture in a sequence of no stated length. A careless reader takes its size or its pixels."""
    icon = pydicom.Dataset()
    icon.Rows = icon.Columns = icon.BitsAllocated = icon.BitsStored = 8
    icon.SamplesPerPixel, icon.PhotometricInterpretation, icon.HighBit, icon.PixelRepresentation = (
        1,
        "MONOCHROME2",
        7,
        0,
    )
    icon.add_new("PixelData", "OB", bytes(64))
    icon.is_undefined_length_sequence_item = True
    file.IconImageSequence = [icon]
    file["IconImageSequence"].is_undefined_length = True


def dicom(mix):
    file, flags = pydicom.Dataset(), ()
    file.file_meta = pydicom.dataset.FileMetaDataset()
    file.file_meta.TransferSyntaxUID = SYNTAXES[mix.syntax]
    file.SOPClassUID, file.SOPInstanceUID, file.Modality = uid.SecondaryCaptureImageStorage, "2.25.1", "OT"
    if mix.colour == "palette":
        samples, shown = palette_samples(mix, file)
    elif mix.colour == "ycbcr":
        samples, shown = ycbcr()
    elif mix.colour == "rgb":
        samples, shown = paint(mix, 2**mix.bits - 1)
    else:
        samples, shown, flags = grey_samples(mix, file)
    file.Rows, file.Columns, file.SamplesPerPixel = HEIGHT, WIDTH, samples.shape[2]
    file.BitsAllocated, file.BitsStored, file.HighBit = 8 * samples.itemsize, mix.bits, mix.bits - 1
    file.PhotometricInterpretation, file.PixelRepresentation = PHOTOMETRICS[mix.colour], int(mix.is_signed)
    if samples.shape[2] > 1:
        file.PlanarConfiguration = int(mix.planar)
    if mix.frames > 1:
        file.NumberOfFrames = mix.frames
    if mix.icon:
        add_icon(file)
    add_pixels(mix, file, np.stack([samples, samples[::-1], samples[:, ::-1]][: mix.frames]))
    file.save_as(written := io.BytesIO(), enforce_file_format=True)
    return Picture(written.getvalue(), shown, flags)


def is_dicom(mix):
    is_grey, is_compressed = mix.colour in ("grey", "inverted"), mix.syntax.startswith(("jpeg", "rle"))
    lossy_bits = {"jpeg": 8, "jpeg-12": 12}.get(mix.syntax)
    return not (
        mix.is_lossy != bool(lossy_bits)
        or (lossy_bits and (mix.bits != lossy_bits or mix.is_signed or mix.colour == "palette"))
        or (not is_grey and (mix.is_signed or mix.rescaled or mix.levels != "bits"))
        or (not is_grey and mix.bits != 8 and (mix.colour, mix.bits) != ("rgb", 16))
        or (mix.bits == 8 and (mix.is_signed or "range" in mix.levels))
        or (mix.levels == "bits" and (mix.is_signed or mix.rescaled))
        or (mix.planar and (is_compressed or mix.colour not in ("rgb", "ycbcr")))
        or (mix.fragments and not mix.syntax.startswith("jpeg"))
    )


NO_YES = [False, True]
DICOM = Format(
    "dicom",
    dicom,
    {"colour": list(PHOTOMETRICS), "bits": [8, 12, 16], "is_signed": NO_YES, "planar": NO_YES, "is_lossy": NO_YES}
    | {"syntax": list(SYNTAXES), "levels": ["bits", "window", "range", "window and range"]},
    {"rescaled": NO_YES, "frames": [1, 3], "fragments": NO_YES, "icon": NO_YES},
    is_dicom,
)
FORMATS = [DICOM]
