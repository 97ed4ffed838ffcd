"""Plays a surround rig's bag to the live nodes at its own rate, and measures the time to its actions and its grid."""

import argparse
import pathlib
import re
import struct
import time

import numpy as np
from gswam_msgs.msg import ActorActions
from harness import LATCHED, RELIABLE, SHARED, Client
from mcap.reader import make_reader
from nav_msgs.msg import OccupancyGrid, Odometry
from sensor_msgs.msg import CameraInfo, CompressedImage
from tf2_msgs.msg import TFMessage

WARM_UP_FRAMES = 5
KINDS = {kind.__name__: kind for kind in (CameraInfo, CompressedImage, Odometry, TFMessage)}


def stamp_ns(cdr):
    sec, nanosec = struct.unpack_from("<iI", cdr, 4)
    return sec * 10**9 + nanosec


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bag", default=SHARED / "data/rigs/downtown.mcap", help="an MCAP of compressed images")
    parser.add_argument("--models", default="none", help="the folder of a detector")
    options = parser.parse_args()
    with open(options.bag, "rb") as file:
        records = list(make_reader(file).iter_messages())
    kinds = {channel.topic: KINDS[schema.name.split("/")[-1]] for schema, channel, _ in records}
    cameras = [topic.removesuffix("/compressed") for topic in kinds if topic.endswith("/compressed")]

    client = Client(1)
    process = client.start("all", **{"models.folder": options.models, "camera.cameras": ",".join(cameras)})
    publishers = {
        topic: client.node.create_publisher(kind, topic, LATCHED if topic == "/tf_static" else RELIABLE)
        for topic, kind in kinds.items()
    }
    arrivals = {"gswam/actions": {}, "gswam/map/grid": {}}
    for kind, (topic, arrived_s) in zip((ActorActions, OccupancyGrid), arrivals.items(), strict=True):
        client.node.create_subscription(
            kind, topic, lambda cdr, into=arrived_s: into.update({stamp_ns(cdr): time.monotonic()}), RELIABLE, raw=True
        )
    client.meet()
    client.wait(lambda: all(publisher.get_subscription_count() for publisher in publishers.values()))

    sent_s, start_s = {}, time.monotonic() - records[0][2].log_time / 1e9
    for _, channel, message in records:
        client.poll(lambda: False, start_s + message.log_time / 1e9 - time.monotonic())
        if channel.topic.endswith("/compressed"):
            sent_s[stamp_ns(message.data)] = time.monotonic()
        publishers[channel.topic].publish(message.data)
    client.poll(lambda: False, 2)
    peak_kb = re.search(r"VmHWM:\s+(\d+)", pathlib.Path(f"/proc/{process.pid}/status").read_text())[1]
    client.close()

    frames = sum(channel.topic == f"{cameras[0]}/compressed" for _, channel, _ in records)
    print(
        f"{len(cameras)} cameras, peak memory {int(peak_kb) / 1e3:.0f} MB; times are from the reference camera's image"
    )
    for topic, arrived_s in arrivals.items():
        ms = [1e3 * (at_s - sent_s[stamp]) for stamp, at_s in arrived_s.items()][WARM_UP_FRAMES:]
        median, high = np.percentile(ms, [50, 99])
        print(
            f"{topic:<16} median {median:6.1f} ms, 99th percentile {high:6.1f} ms; {len(arrived_s)} of {frames} frames"
        )


if __name__ == "__main__":
    main()
