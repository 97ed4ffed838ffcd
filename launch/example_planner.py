#!/usr/bin/env python3
"""A small planner on top of gswam: it publishes the highest speed at which driving straight on is known to be safe."""

import rclpy
from geometry_msgs.msg import Twist
from gswam_msgs.msg import Action, ActorActions, Clearance
from gswam_msgs.srv import WhatIf
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node

SPEEDS_MPS = (12.0, 8.0, 4.0, 2.0)
TIMES_S = (0.5, 1.0, 1.5, 2.0)
MARGIN_M = 0.3


def straight_on(speed_mps: float, dt: float) -> Action:
    action = Action(dt=dt)
    action.transform.translation.x = speed_mps * dt
    return action


class Planner(Node):  # type: ignore[misc]  # rclpy has no types
    def __init__(self) -> None:
        super().__init__("example_planner")
        # A group of its own lets the reply arrive while plan waits for it.
        self.what_if = self.create_client(WhatIf, "gswam/what_if", callback_group=MutuallyExclusiveCallbackGroup())
        self.advice = self.create_publisher(Twist, "safe_speed", 1)
        self.create_subscription(ActorActions, "gswam/actions", self.plan, 1)

    async def plan(self, prediction: ActorActions) -> None:
        advice = Twist()
        if prediction.valid and self.what_if.service_is_ready():
            for speed_mps in SPEEDS_MPS:
                if await self.is_safe(prediction, speed_mps):
                    advice.linear.x = speed_mps
                    break
        self.advice.publish(advice)

    async def is_safe(self, prediction: ActorActions, speed_mps: float) -> bool:
        request = WhatIf.Request(header=prediction.header, ego=prediction.ego)
        request.ego.actions = [straight_on(speed_mps, dt) for dt in TIMES_S]
        reply = await self.what_if.call_async(request)
        gap_m = min(reply.least.to_actors, reply.least.to_static)
        # UNKNOWN is not FREE: the way may lead through space that no frame has shown.
        return bool(reply.success and reply.least.state == Clearance.FREE and gap_m > MARGIN_M)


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
