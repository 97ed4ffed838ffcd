"""Checks a bag's messages against rosbags' own definitions of the standard types, and against the bag's schemas."""

import sys

from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

NOT_STANDARD = ("gswam_msgs", "autoware", "vision_msgs", "ffmpeg_image_transport_msgs", "foxglove_msgs")
stores = [get_typestore(store) for store in (Stores.ROS2_HUMBLE, Stores.ROS2_JAZZY, Stores.ROS2_KILTED)]
with open(sys.argv[1], "rb") as file:
    for schema, _, message, _ in make_reader(file, decoder_factories=[DecoderFactory()]).iter_decoded_messages():
        own = get_typestore(Stores.EMPTY)
        own.register(get_types_from_msg(schema.data.decode(), schema.name))
        constants, fields = own.fielddefs[schema.name]
        assert own.serialize_cdr(own.deserialize_cdr(message.data, schema.name), schema.name) == message.data, schema
        for store in [] if schema.name.startswith(NOT_STANDARD) else stores:
            their_constants, their_fields = store.fielddefs[schema.name]
            assert fields == their_fields, (fields, their_fields)
            assert {(c[0], c[2]) for c in constants} <= {(c[0], c[2]) for c in their_constants}, schema.name
