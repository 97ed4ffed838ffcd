"""An rclpy client that shares no code with gswam, and gswam's processes as it sees them."""

import array
import collections
import dataclasses
import os
import pathlib
import signal
import struct
import subprocess
import time

import numpy as np
import rclpy
from ament_index_python import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TransformStamped
from gswam_msgs.msg import ActorActions
from mcap.reader import make_reader
from rcl_interfaces.srv import GetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import parameter_value_to_python
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage

GSWAM = f"{get_package_prefix('gswam')}/lib/gswam/gswam"
FASTDDS_PROFILE = f"{get_package_prefix('gswam')}/share/gswam/config/fastdds.xml"
PROFILE_VARIABLE = f"{'FASTRTPS' if os.environ['ROS_DISTRO'] == 'jazzy' else 'FASTDDS'}_DEFAULT_PROFILES_FILE"
SHARED = pathlib.Path(os.environ.get("GSWAM_SHARED", pathlib.Path(__file__).parents[3] / "shared"))
NODES = ("gswam_perception", "gswam_policy", "gswam_world")
SIDES = ("left", "right")
# No test waits for a fixed time; this only ends one that has failed.
PATIENCE_S = 90
FRAME_NS = 100_000_000
# An image's pixels start within this many bytes.
HEADER_BYTES = 100

RELIABLE = QoSProfile(depth=100)
BEST_EFFORT = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def nanos(stamp):
    return stamp.sec * 10**9 + stamp.nanosec


def restamped(cdr, stamp_ns):
    """Returns a serialized message that starts with a header, with another stamp."""
    return cdr[:4] + struct.pack("<iI", *divmod(stamp_ns, 10**9)) + cdr[12:]


def read_bag(path):
    """Returns each topic's serialized messages."""
    topics = collections.defaultdict(list)
    with open(path, "rb") as file:
        for _, channel, message in make_reader(file).iter_messages():
            topics[channel.topic].append(message.data)
    return topics


def convert(bag, *recording):
    """Returns a recording under the shared data as the messages that its cameras would send."""
    subprocess.run([GSWAM, "convert", "--raw", *recording, bag], cwd=SHARED / "data", check=True)
    return read_bag(bag)


class Client:
    def __init__(self, domain):
        self.environment = os.environ | {"ROS_DOMAIN_ID": str(domain)}
        self.context = rclpy.Context()
        self.context.init(domain_id=domain)
        self.node = rclpy.create_node("client", context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.processes = []
        self.health = {}

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
        self.executor.shutdown()
        self.node.destroy_node()
        self.context.shutdown()

    def spawn(self, command):
        self.processes.append(subprocess.Popen(command, env=self.environment))
        return self.processes[-1]

    def start(self, which, *ros_args, **parameters):
        for name, value in parameters.items():
            ros_args += ("-p", f"{name}:={value}")
        return self.spawn([GSWAM, "node", which, "--ros-args", *ros_args])

    def stop(self, process, how=signal.SIGINT):
        process.send_signal(how)
        self.processes.remove(process)
        return process.wait(PATIENCE_S)

    def poll(self, condition, limit_s):
        """Handles messages until condition gives something true, which it returns, or the time is up."""
        deadline = time.monotonic() + limit_s
        while not (result := condition()) and (left_s := deadline - time.monotonic()) > 0:
            assert all(process.poll() is None for process in self.processes), "a process has ended"
            self.executor.spin_once(timeout_sec=min(left_s, 0.1))
        return result

    def wait(self, condition):
        result = self.poll(condition, PATIENCE_S)
        assert result, f"gave up waiting; diagnostics say { ({name: s.message for name, s in self.health.items()}) }"
        return result

    def listen(self, kind, topic, qos=RELIABLE):
        received = []
        self.node.create_subscription(kind, topic, lambda message: received.append(message), qos)
        return received

    def meet(self, names=NODES):
        """Waits until the nodes know of every subscription made so far: they have found one made after them all."""

        def note(report):
            self.health.update({status.name: status for status in report.status})

        self.health.clear()
        self.node.create_subscription(DiagnosticArray, "/diagnostics", note, RELIABLE)
        self.wait(lambda: set(names) <= self.health.keys())

    def figures(self, name):
        return {entry.key: entry.value for entry in self.health[name].values}

    def call(self, kind, name, **fields):
        service = self.node.create_client(kind, name)
        self.wait(service.service_is_ready)
        # A reply is lost if the server has yet to discover the client, so ask again after a long silence.
        for _ in range(3):
            reply = service.call_async(kind.Request(**fields))
            if self.poll(reply.done, PATIENCE_S / 3):
                return reply.result()
        raise AssertionError(f"{name} does not answer")

    def parameter(self, node, name):
        return parameter_value_to_python(self.call(GetParameters, f"{node}/get_parameters", names=[name]).values[0])


@dataclasses.dataclass
class Topics:
    image: tuple = ("left/image", "right/image")
    info: tuple = ("left/camera_info", "right/camera_info")
    actions: str = "gswam/actions"


class Camera:
    """Publishes a recording, and collects the actions that answer it."""

    def __init__(self, client, recording, topics=None, qos=RELIABLE, latch_info=False, collect=True):
        self.client, self.recording, self.latch_info = client, recording, latch_info
        topics = topics or Topics()
        self.images = [client.node.create_publisher(Image, topic, qos) for topic in topics.image]
        self.infos = [client.node.create_publisher(CameraInfo, t, LATCHED if latch_info else qos) for t in topics.info]
        self.actions = client.listen(ActorActions, topics.actions) if collect else None
        self.calibrate()

    def calibrate(self):
        for side, publisher in zip(SIDES, self.infos, strict=True):
            publisher.publish(self.recording[f"/{side}/camera_info"][0])

    def is_followed(self, publisher):
        """Tells whether the node has subscribed with this publisher's reliability."""
        subscribers = self.client.node.get_subscriptions_info_by_topic(publisher.topic_name)
        matching = [s for s in subscribers if s.qos_profile.reliability == publisher.qos_profile.reliability]
        return matching and publisher.get_subscription_count() == len(subscribers) == len(matching)

    def connect(self, names=NODES):
        self.client.meet(names)
        self.client.wait(lambda: all(self.is_followed(publisher) for publisher in self.images + self.infos))
        perception = next(name for name in self.client.health if name.endswith("perception"))

        def calibrated():
            figures = self.client.figures(perception)
            return not any(figures[publisher.topic_name].startswith("0 ") for publisher in self.infos)

        for _ in range(PATIENCE_S):
            if not self.latch_info:
                self.calibrate()
            if self.client.poll(calibrated, 1):
                return self
        raise AssertionError("the calibration does not arrive")

    def send(self, frame, stamp_ns, dark=False):
        """Publishes a pair, and returns the time at which it began to."""
        pair = [restamped(self.recording[f"/{side}/image"][frame], stamp_ns) for side in SIDES]
        began_ns = time.time_ns()
        for cdr, publisher in zip(pair, self.images, strict=True):
            publisher.publish(cdr[:HEADER_BYTES] + bytes(len(cdr) - HEADER_BYTES) if dark else cdr)
        return began_ns

    def step(self, frame, start_ns=0, dark=False, resend_s=PATIENCE_S):
        """Sends a frame, again every resend_s if it is lost, and returns its actions."""
        stamp_ns, before = start_ns + frame * FRAME_NS, len(self.actions)

        def answer():
            return next((a for a in self.actions[before:] if nanos(a.header.stamp) == stamp_ns), None)

        for _ in range(PATIENCE_S // resend_s):
            self.send(frame, stamp_ns, dark)
            if self.client.poll(answer, resend_s):
                return answer()
        raise AssertionError(f"no actions for frame {frame}: {self.client.health}")

    def play(self, frames, **options):
        return [self.step(frame, **options) for frame in frames][-1]


def transform(parent, child, xyz, xyzw=(0.0, 0.0, 0.0, 1.0)):
    link = TransformStamped(child_frame_id=child)
    link.header.frame_id, t, q = parent, link.transform.translation, link.transform.rotation
    (t.x, t.y, t.z), (q.x, q.y, q.z, q.w) = xyz, xyzw
    return link


def fan_of_candidates(actions, count):
    """Returns a batch of arcs of 3 s, at speeds up to the ego's own."""
    times = np.arange(1, 31) / 10
    speeds = np.linspace(0.1, 1, count)[:, None] * actions.ego.twist.linear.x
    yaws = np.resize(np.linspace(-0.1, 0.1, 24), count)[:, None] * times
    chords = speeds * times * np.sinc(yaws / 2 / np.pi)
    poses = np.stack([chords * np.cos(yaws / 2), chords * np.sin(yaws / 2), yaws], axis=-1).astype("<f4")
    return {
        "header": actions.header,
        "start": actions.ego.pose,
        "dt": times.tolist(),
        "poses": array.array("f", poses.tobytes()),
    }


def mount_camera(client, recording, *more):
    """Latches the transform that puts the left camera on the car, and any more."""
    optical = deserialize_message(recording["/left/image"][0], Image).header.frame_id
    links = [transform("base_link", optical, (1.1, 0.0, 1.65), (-0.5, 0.5, -0.5, 0.5)), *more]
    client.node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=links))
