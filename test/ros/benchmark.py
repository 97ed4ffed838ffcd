"""Measures the time from a stereo pair leaving an rclpy publisher to its actions reaching an rclpy subscriber."""

import argparse
import os
import pathlib
import re
import sys
import tempfile
import time

import numpy as np
from gswam_msgs.msg import ActorActions
from gswam_msgs.srv import WhatIfBatch
from harness import (
    BEST_EFFORT,
    FASTDDS_PROFILE,
    FRAME_NS,
    PROFILE_VARIABLE,
    RELIABLE,
    Camera,
    Client,
    convert,
    fan_of_candidates,
    nanos,
)
from rcl_interfaces.msg import Log
from rclpy.serialization import deserialize_message

TOWN = "kitti_raw/2011_09_26/2011_09_26_drive_0005_sync"
WARM_UP_FRAMES = 5
DURATION_S = 15
MOST_TRANSPORT_MS = 10
CANDIDATES, MOST_WHAT_IF_MS = 1000, 30


class Trial:
    """One run of the nodes. Each frame's stamp is its number; its times are kept here, on the machine's one clock."""

    def __init__(self, domain, recording, qos, processes):
        self.client, self.frames = Client(domain), len(recording["/left/image"])
        self.sent, self.begun, self.published, self.received = {}, {}, {}, {}
        for which in processes:
            self.client.start(which, "--log-level", "gswam_perception:=debug", "--disable-stdout-logs")
        self.client.node.create_subscription(ActorActions, "gswam/actions", self.note_actions, RELIABLE, raw=True)
        self.client.node.create_subscription(Log, "/rosout", self.note_log, RELIABLE)
        self.camera = Camera(self.client, recording, qos=qos, collect=False).connect()

    def note_actions(self, cdr, info):
        now, (sec, nanosec) = time.time_ns(), np.frombuffer(cdr, "<u4", 2, 4).tolist()
        frame = (sec * 10**9 + nanosec) // FRAME_NS
        self.published[frame], self.received[frame] = info["source_timestamp"], now
        self.newest = cdr

    def note_log(self, log):
        if found := re.fullmatch(r"a frame has arrived; stamp: (\d+)", log.msg):
            self.begun[int(found[1]) // FRAME_NS] = nanos(log.stamp)

    def send(self, frame):
        there_and_back = self.frames - 1 - abs(frame % (2 * self.frames - 2) - (self.frames - 1))
        self.sent[frame] = self.camera.send(there_and_back, frame * FRAME_NS)

    def one_at_a_time(self):
        """Returns each frame's milliseconds outside the nodes, when no frame waits for another."""
        for frame in range(min(self.frames, 60)):
            self.send(frame)
            self.client.poll(lambda frame=frame: frame in self.received, 2)
            self.client.poll(lambda: False, 0.2)  # The map is updated meanwhile.
        return self.finish(lambda f: self.begun[f] - self.sent[f] + self.received[f] - self.published[f])

    def at_rate(self, hz):
        """Returns the milliseconds from image to actions of each frame that was not dropped."""
        start = time.monotonic()
        for frame in range(round(DURATION_S * hz)):
            self.client.poll(lambda: False, start + frame / hz - time.monotonic())
            self.send(frame)
        self.offered_hz = len(self.sent) / (time.monotonic() - start)
        return self.finish(lambda frame: self.received[frame] - self.sent[frame])

    def what_if(self):
        """Returns the milliseconds that each batch took. One is sent after each frame's actions, at 10 Hz."""
        service, took_ms = self.client.node.create_client(WhatIfBatch, "gswam/what_if_batch"), []
        self.client.wait(service.service_is_ready)
        start = time.monotonic()
        for frame in range(DURATION_S * 10):
            self.client.poll(lambda: False, start + frame / 10 - time.monotonic())
            self.send(frame)
            if self.client.poll(lambda frame=frame: frame in self.received, 0.1) and frame > WARM_UP_FRAMES:
                request = WhatIfBatch.Request(
                    **fan_of_candidates(deserialize_message(self.newest, ActorActions), CANDIDATES)
                )
                asked = time.monotonic()
                reply = service.call_async(request)
                if self.client.poll(reply.done, 1) and reply.result().success:
                    took_ms.append(1e3 * (time.monotonic() - asked))
        self.client.close()
        return np.array(took_ms)

    def finish(self, measure):
        self.client.poll(lambda: False, 2)
        self.client.close()
        if len(self.received) < 3 * WARM_UP_FRAMES:
            sys.exit(f"only {len(self.received)} of {len(self.sent)} frames gave actions")
        return np.array([measure(frame) for frame in sorted(self.received)[WARM_UP_FRAMES:]]) / 1e6

    def held_hz(self):
        return (len(self.received) - 1) * 1e9 / (max(self.received.values()) - min(self.received.values()))

    def describe(self, name, ms):
        counts = f"{len(self.received)} of {len(self.sent)} frames"
        print(f"{name:<32} median {np.median(ms):6.1f} ms, 99th percentile {np.percentile(ms, 99):6.1f} ms; {counts}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--best-effort", action="store_true", help="the camera publishes best effort, not reliably")
    parser.add_argument("--split", action="store_true", help="run each node as a process")
    parser.add_argument("--stock", action="store_true", help="leave the camera's Fast DDS at its defaults")
    parser.add_argument("--what-if", action="store_true", help="measure only batched what-if")
    options = parser.parse_args()
    if not options.stock:
        os.environ[PROFILE_VARIABLE] = FASTDDS_PROFILE
    with tempfile.TemporaryDirectory() as folder:
        recording = convert(pathlib.Path(folder) / "town.mcap", TOWN)
    processes = ["perception", "policy", "world"] if options.split else ["all"]
    trials = (Trial(n, recording, BEST_EFFORT if options.best_effort else RELIABLE, processes) for n in (1, 2, 3, 4))
    print(f"1242x375 rgb8 stereo, {os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")

    trial = next(trials)
    trial.describe(f"what-if, {CANDIDATES} candidates", batches := trial.what_if())
    if options.what_if:
        return int(np.median(batches) > MOST_WHAT_IF_MS)
    trial = next(trials)
    trial.describe("transport, in and out", transport := trial.one_at_a_time())
    trial = next(trials)
    trial.describe("image to actions at 10 Hz", steady := trial.at_rate(10))
    dropped = sorted(trial.sent.keys() - trial.received.keys())
    print(f"Frames dropped at 10 Hz: {dropped}")
    held_hz, trial = trial.held_hz(), next(trials)
    overloaded = trial.at_rate(4 * held_hz if held_hz < 9.5 else 75)
    trial.describe(f"image to actions at {trial.offered_hz:.0f} Hz", overloaded)
    first, _, last = (np.median(third) for third in np.array_split(overloaded, 3))
    overload = trial.offered_hz / trial.held_hz()
    print(
        f"That is {overload:.1f} times the rate held: median {first:.1f} ms in the first third, {last:.1f} in the last"
    )

    targets = {
        f"transport under {MOST_TRANSPORT_MS} ms": np.median(transport) < MOST_TRANSPORT_MS,
        "actions within 60 ms at the median, and 100 at the 99th percentile": all(
            np.percentile(steady, [50, 99]) <= [60, 100]
        ),
        f"what-if within {MOST_WHAT_IF_MS} ms": np.median(batches) <= MOST_WHAT_IF_MS,
        "no frame dropped at 10 Hz": not dropped,
        "no growth of delay at three times the rate held": overload >= 3 and last < first + 1000 / trial.held_hz(),
    }
    for target, met in targets.items():
        print(f"{'met' if met else 'MISSED'}: {target}")
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
