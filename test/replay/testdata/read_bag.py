"""Decodes every message of a predictions.mcap with two independent libraries, and prints what each found."""

import json
import sys
from collections import Counter
from pathlib import Path

from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from rosbags.highlevel import AnyReader


def with_mcap(path):
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        for _, channel, record, message in reader.iter_decoded_messages():
            yield channel.topic, record.log_time, message


def with_rosbags(path):
    with AnyReader([path]) as reader:
        for connection, nanos, data in reader.messages():
            yield connection.topic, nanos, reader.deserialize(data, connection.msgtype)


def describe(messages):
    found = {"counts": Counter(), "leads_s": {}}
    for topic, nanos, message in messages:
        found["counts"][topic] += 1
        if hasattr(message, "header"):
            found["leads_s"][topic] = (message.header.stamp.sec * 10**9 + message.header.stamp.nanosec - nanos) / 1e9
        if topic.endswith("/image"):
            assert message.encoding == "rgb8" and len(message.data) == 3 * message.width * message.height > 0
        if topic == "/gswam/actions":
            found["ego_x"] = message.ego.pose.position.x
    return found


bag = Path(sys.argv[1])
print(json.dumps({"mcap": describe(with_mcap(bag)), "rosbags": describe(with_rosbags(bag))}))
