"""Writes an image in each encoding as NAME.in, and OpenCV's decoding of it as NAME.in.rgb."""

import sys
from pathlib import Path

import cv2
import numpy as np

folder = Path(sys.argv[1])
noise = np.random.default_rng(1).integers(0, 256, (48, 64, 4), dtype=np.uint8)
grey, deep = noise[..., 0].copy(), noise[..., :2].copy().view("<u2")[..., 0]


def write(name, data, rgb):
    (folder / f"{name}.in").write_bytes(data.tobytes())
    (folder / f"{name}.in.rgb").write_bytes(rgb.tobytes())


write("rgb8", noise[..., :3], noise[..., :3])
write("mono16", deep, cv2.cvtColor((deep >> 8).astype(np.uint8), cv2.COLOR_GRAY2RGB))
for name, channels, code in [
    ("bgr8", 3, cv2.COLOR_BGR2RGB),
    ("rgba8", 4, cv2.COLOR_RGBA2RGB),
    ("bgra8", 4, cv2.COLOR_BGRA2RGB),
    ("mono8", 1, cv2.COLOR_GRAY2RGB),
    ("bayer_rggb8", 1, cv2.COLOR_BayerRGGB2RGB),
    ("bayer_grbg8", 1, cv2.COLOR_BayerGRBG2RGB),
    ("bayer_gbrg8", 1, cv2.COLOR_BayerGBRG2RGB),
    ("bayer_bggr8", 1, cv2.COLOR_BayerBGGR2RGB),
    ("yuv422", 2, cv2.COLOR_YUV2RGB_UYVY),
    ("uyvy", 2, cv2.COLOR_YUV2RGB_UYVY),
    ("yuv422_yuy2", 2, cv2.COLOR_YUV2RGB_YUY2),
    ("yuyv", 2, cv2.COLOR_YUV2RGB_YUY2),
]:
    raw = noise[..., :channels].copy()
    write(name, raw, cv2.cvtColor(raw, code))

for name in ("nv12", "nv21", "i420", "yv12"):
    raw = noise.reshape(-1, 64)[:72]
    write(name, raw, cv2.cvtColor(raw, getattr(cv2, f"COLOR_YUV2RGB_{name.upper()}")))

colour, sampling = noise[..., :3].copy(), cv2.IMWRITE_JPEG_SAMPLING_FACTOR
for name, source, options in [
    ("png-colour", colour, []),
    ("png-alpha", noise, []),
    ("png-grey", grey, []),
    ("png-deep", deep, []),
    ("jpeg-grey", grey, []),
    ("jpeg-444", colour, [sampling, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]),
    ("jpeg-422", colour, [sampling, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_422]),
    ("jpeg-420", colour, [sampling, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420]),
    ("jpeg-progressive", colour, [cv2.IMWRITE_JPEG_PROGRESSIVE, 1]),
]:
    data = cv2.imencode("." + name.split("-")[0], source, options)[1]
    write(name, data, cv2.imdecode(data, cv2.IMREAD_COLOR)[..., ::-1])
