"""Writes frames of KITTI tracking sequence 0010 with rosbags and mcap: write_road.py TRAINING FRAMES OUT.

Between them, the bags in OUT use every container and every lossless colour encoding.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from mcap.writer import CompressionType, IndexType
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

root, frames, out = Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])
calibration = {line.split()[0]: line.split()[1:] for line in (root / "calib/0010.txt").read_text().splitlines()}
CONVERSIONS = {"rgb8": cv2.COLOR_BGR2RGB, "rgba8": cv2.COLOR_BGR2RGBA, "bgra8": cv2.COLOR_BGR2BGRA}


def messages(types, encoding, ros1):
    """Yields topic, time and message; each camera_info comes after its image, and rows are padded."""
    for frame in range(frames):
        for side, number in (("right", 3), ("left", 2)):
            stamp = types["builtin_interfaces/msg/Time"](frame // 10, frame % 10 * 10**8)
            header = types["std_msgs/msg/Header"](*([frame] if ros1 else []), stamp, side)
            path, topic, time = root / f"image_0{number}/0010/{frame:06}.png", f"/stereo/{side}", (frame + 50) * 10**8
            image = cv2.imread(str(path))
            height, width = image.shape[:2]
            if encoding == "png":
                message = types["sensor_msgs/msg/CompressedImage"](header, "png", np.fromfile(path, np.uint8))
                yield f"{topic}/image_rect_color/compressed", time, message
            else:
                image = cv2.cvtColor(image, CONVERSIONS[encoding]) if encoding in CONVERSIONS else image
                rows = np.pad(image.reshape(height, -1), ((0, 0), (0, 2)))
                message = types["sensor_msgs/msg/Image"](header, height, width, encoding, 0, len(rows[0]), rows.ravel())
                yield f"{topic}/image_rect_color", time, message
            # K and D describe a raw image that the bag does not hold.
            d, k, r = np.array([-0.3, 0.1, 0, 0, 0]), np.array([900.0, 0, 600, 0, 900, 200, 0, 0, 1]), np.eye(3).ravel()
            p = np.array(calibration[f"P{number}:"], float)
            roi = types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
            info = types["sensor_msgs/msg/CameraInfo"](header, height, width, "plumb_bob", d, k, r, p, 0, 0, roi)
            yield f"{topic}/camera_info", time + 1, info


def write_rosbags(writer, encoding):
    ros1 = isinstance(writer, rosbag1.Writer)
    store, connections = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY), {}
    with writer:
        for topic, time, message in messages(store.types, encoding, ros1):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=store)
            serialize = store.serialize_ros1 if ros1 else store.serialize_cdr
            writer.write(connections[topic], time, serialize(message, message.__msgtype__))


def write_mcap(name, encoding, **options):
    store, channels = get_typestore(Stores.ROS2_JAZZY), {}
    writer = McapWriter(str(out / name), **options)
    writer.start("ros2")
    for topic, time, message in messages(store.types, encoding, False):
        if topic not in channels:
            channels[topic] = writer.register_channel(
                topic, "cdr", writer.register_schema(message.__msgtype__, "", b"")
            )
        writer.add_message(channels[topic], time, bytes(store.serialize_cdr(message, message.__msgtype__)), time)
    writer.finish()


for storage, mode, encoding in [
    ("SQLITE3", "NONE", "rgb8"),
    ("SQLITE3", "FILE", "bgr8"),
    ("SQLITE3", "MESSAGE", "png"),
    ("MCAP", "NONE", "bgra8"),
    ("MCAP", "FILE", "png"),
    ("MCAP", "MESSAGE", "rgba8"),
    ("MCAP", "STORAGE", "bgr8"),
]:
    bag = rosbag2.Writer(out / f"{storage}-{mode}-{encoding}", version=9, storage_plugin=rosbag2.StoragePlugin[storage])
    bag.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    write_rosbags(bag, encoding)
for compression, encoding in [("NONE", "bgr8"), ("LZ4", "rgb8"), ("BZ2", "png")]:
    bag = rosbag1.Writer(out / f"{compression}-{encoding}.bag")
    if compression != "NONE":
        bag.set_compression(bag.CompressionFormat[compression])
    write_rosbags(bag, encoding)
write_mcap("lz4-rgb8.mcap", "rgb8", compression=CompressionType.LZ4)
write_mcap("unchunked-png.mcap", "png", use_chunking=False, index_types=IndexType.NONE)
