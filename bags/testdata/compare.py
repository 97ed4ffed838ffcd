"""Checks, for each ORIGINAL CONVERTED pair of arguments, that both hold the same messages by rosbags and mcap."""

import dataclasses
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from mcap.reader import NonSeekingReader, make_reader
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore


def plain(value):
    """A message without what only one version of ROS has."""
    if dataclasses.is_dataclass(value):
        names = [f.name for f in dataclasses.fields(value) if f.name != "seq" and f.name.islower()]
        return {name: plain(getattr(value, name)) for name in names if name != "__msgtype__"}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value.tobytes() if isinstance(value, np.ndarray) else value


def contents(paths, decoded):
    topics = defaultdict(list)
    with AnyReader(paths, default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
        for connection, time, data in reader.messages():
            message = plain(reader.deserialize(data, connection.msgtype)) if decoded else bytes(data)
            topics[connection.topic.lstrip("/")].append((time, repr(message)))
    return {name: sorted(messages) for name, messages in topics.items()}


for original, converted in zip(map(Path, sys.argv[1::2]), map(Path, sys.argv[2::2]), strict=True):
    # rosbags finds nothing in a folder whose metadata and storage spell a topic's QoS differently.
    ros1 = original.suffix == ".bag"
    want = contents([original], ros1) or contents([*original.glob("*.db3"), *original.glob("*.mcap")], ros1)
    assert want and want == contents([converted], ros1), original
    for open_reader in (make_reader, NonSeekingReader):
        with converted.open("rb") as file:
            count = sum(1 for _ in open_reader(file, validate_crcs=True).iter_messages())
        assert count == sum(map(len, want.values())), original
