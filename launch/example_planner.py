#!/usr/bin/env python3
"""A small sampling planner on top of gswam.

It follows the line that it starts on, steers round what is in the way, and brakes.
It publishes its command as a Twist on cmd_vel_planned, and the speed alone on safe_speed.
`gswam drive` runs the same planner, written in Go, in closed loop.
"""

import array
import dataclasses
import math

import rclpy
from geometry_msgs.msg import Point32, Pose, Twist
from gswam_msgs.msg import ActorActions, Clearance
from gswam_msgs.srv import WhatIfBatch
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node

# Each candidate steers for a line beside the lane's middle, and holds an acceleration.
OFFSETS_M = (0.0, -0.6, 0.6, 1.2, 3.2)
ACCELERATIONS = (2.0, 1.0, 0.0, -0.7, -1.5, -2.5, -4.0, -7.0)
STEP_S, STEPS = 0.1, 30
FIRM_BRAKE, DELAY_S, TIGHTEST_PER_M = 5.0, 0.3, 0.2
LANE_EDGE_M, PASSING_MPS, PASSING_PROBABILITY = 1.5, 5.0, 0.2
# gswam's default car, with a margin of 1 m in front and 0.1 m at the sides.
OUTLINE = ((-1.0, -1.0), (4.7, -1.0), (4.7, 1.0), (-1.0, 1.0))
UNSAFE = 1000.0

Place = tuple[float, float, float]  # x, y, yaw


def place_of(pose: Pose) -> Place:
    q = pose.orientation
    return pose.position.x, pose.position.y, math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y**2 + q.z**2))


def seen_from(origin: Place, place: Place) -> Place:
    x, y, cos, sin = place[0] - origin[0], place[1] - origin[1], math.cos(origin[2]), math.sin(origin[2])
    return cos * x + sin * y, cos * y - sin * x, place[2] - origin[2]


@dataclasses.dataclass
class Candidate:
    offset_m: float
    acceleration: float
    poses: list[float] = dataclasses.field(default_factory=list)
    command: Twist = dataclasses.field(default_factory=Twist)
    travel_m: float = 0.0

    def roll_out(self, now: Place, speed: float, cruise_mps: float) -> None:
        """Drives a kinematic bicycle by pure pursuit, from a place in the lane's frame."""
        x, y, yaw = now
        top_speed = min(cruise_mps, PASSING_MPS) if self.offset_m > LANE_EDGE_M else cruise_mps
        for step in range(STEPS):
            ahead_m = max(5.0, 1.2 * speed)
            curvature = 2 * math.sin(math.atan2(self.offset_m - y, ahead_m) - yaw) / ahead_m
            curvature = max(-TIGHTEST_PER_M, min(curvature, TIGHTEST_PER_M))
            acceleration = min(self.acceleration, max(-FIRM_BRAKE / 2, (top_speed - speed) / DELAY_S))
            before, speed = speed, max(0.0, speed + acceleration * STEP_S)
            step_m = (before + speed) / 2 * STEP_S
            heading = yaw + curvature * step_m / 2
            x, y, yaw = x + step_m * math.cos(heading), y + step_m * math.sin(heading), yaw + curvature * step_m
            self.poses += seen_from(now, (x, y, yaw))
            if step == 0:
                self.command.linear.x, self.command.angular.z = speed, speed * curvature
        self.travel_m = x - now[0]

    def cost(self, reply: WhatIfBatch.Response, i: int, last_offset_m: float) -> float:
        """Is in metres of progress. If every candidate is unsafe, the least costly brakes hardest."""
        change_m, probability = abs(self.offset_m - last_offset_m), float(reply.collision_probability[i])
        # UNKNOWN is not FREE: the car must be able to stop before space that no frame has shown.
        stops_in_time = reply.unknown_dt[i] >= 2 * DELAY_S + self.command.linear.x / (2 * FIRM_BRAKE)
        may_pass = reply.state[i] == Clearance.FREE and probability <= PASSING_PROBABILITY
        leaves_lane = self.offset_m > LANE_EDGE_M >= last_offset_m
        if reply.state[i] == Clearance.COLLISION or not stops_in_time or (leaves_lane and not may_pass):
            contact_s = min(float(reply.contact_dt[i]), STEPS * STEP_S)
            return UNSAFE * (2 - self.acceleration / ACCELERATIONS[-1]) - contact_s + change_m / 10
        # The closer it passes something, the slower it should go: a child may step out.
        gap_m = float(min(reply.to_actors[i], reply.to_static[i]))
        excess_m = max(0.0, self.travel_m - STEPS * STEP_S * (4 + 3 * gap_m))
        return 40 * probability + 2 * excess_m + 1.5 * abs(self.offset_m) + 0.7 * change_m - self.travel_m


class Planner(Node):  # type: ignore[misc]  # rclpy has no types
    def __init__(self) -> None:
        super().__init__("example_planner")
        self.cruise_mps = float(self.declare_parameter("cruise_mps", 8.0).value)
        self.lane: Place | None = None
        self.offset_m = 0.0
        # A group of its own lets the reply arrive while plan waits for it.
        group = MutuallyExclusiveCallbackGroup()
        self.what_if = self.create_client(WhatIfBatch, "gswam/what_if_batch", callback_group=group)
        self.command = self.create_publisher(Twist, "cmd_vel_planned", 1)
        self.speed = self.create_publisher(Twist, "safe_speed", 1)
        self.create_subscription(ActorActions, "gswam/actions", self.plan, 1)
        self.watchdog = self.create_timer(2 * DELAY_S, lambda: self.publish(Twist()), group)

    def publish(self, command: Twist) -> None:
        self.watchdog.reset()
        self.command.publish(command)
        self.speed.publish(Twist(linear=command.linear))

    async def plan(self, prediction: ActorActions) -> None:
        ready = prediction.valid and self.what_if.service_is_ready()
        self.publish(await self.choose(prediction) if ready else Twist())

    async def choose(self, prediction: ActorActions) -> Twist:
        here = place_of(prediction.ego.pose)
        self.lane = self.lane or here
        candidates = [Candidate(offset_m, acceleration) for offset_m in OFFSETS_M for acceleration in ACCELERATIONS]
        for candidate in candidates:
            candidate.roll_out(seen_from(self.lane, here), max(0.0, prediction.ego.twist.linear.x), self.cruise_mps)
        request = WhatIfBatch.Request(header=prediction.header, start=prediction.ego.pose)
        request.dt = [STEP_S * (step + 1) for step in range(STEPS)]
        request.poses = array.array("f", (value for candidate in candidates for value in candidate.poses))
        request.footprint.points = [Point32(x=x, y=y) for x, y in OUTLINE]
        reply = await self.what_if.call_async(request)
        if not reply.success:
            return Twist()
        best = candidates[min(range(len(candidates)), key=lambda i: candidates[i].cost(reply, i, self.offset_m))]
        self.offset_m = best.offset_m
        return best.command


if __name__ == "__main__":
    rclpy.init()
    try:
        rclpy.spin(Planner())
    except KeyboardInterrupt:
        pass
    except Exception:
        # A signal ends rclpy at once, and whichever of its calls comes next then fails.
        if rclpy.ok():
            raise
