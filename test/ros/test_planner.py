"""What a planner gets from the nodes."""

import math
import pathlib
import subprocess

import numpy as np
import pytest
from autoware_perception_msgs.msg import PredictedObjects
from geometry_msgs.msg import Twist
from gswam_msgs.msg import Action, ActorActions, Clearance
from gswam_msgs.srv import WhatIf, WhatIfBatch
from harness import (
    FRAME_NS,
    GSWAM,
    LATCHED,
    RELIABLE,
    Camera,
    fan_of_candidates,
    mount_camera,
    nanos,
    read_bag,
    transform,
)
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray


@pytest.fixture(scope="module")
def replayed(road_input, tmp_path_factory):
    out = tmp_path_factory.mktemp("replay")
    topics = "gswam/actions,gswam/future/h3/image"
    subprocess.run([GSWAM, "run", *road_input, "--no-map", "--record", topics, "--out", out], check=True)
    return read_bag(out / "predictions.mcap")


@pytest.mark.parametrize("processes", [["all"], ["perception", "policy", "world"]], ids=["one", "split"])
def test_lockstep_gives_the_results_of_replay(client, road, replayed, processes):
    for which in processes:
        client.start(which)
    objects = client.listen(PredictedObjects, "gswam/objects")
    detections = client.listen(Detection3DArray, "gswam/detections")
    futures = client.listen(Image, "gswam/future/h3/image")
    camera = Camera(client, road).connect()

    assert len(replayed["/gswam/actions"]) == 21
    for frame, want in enumerate(replayed["/gswam/actions"]):
        assert camera.step(frame) == deserialize_message(want, ActorActions)
        if frame == 0:  # It is flagged invalid and has no future, but must enter the map before the next one comes.
            client.wait(lambda: client.figures("gswam_world")["frames"] == "1")
            continue
        client.wait(lambda count=frame: len(futures) == len(objects) == len(detections) == count)
        same = futures[-1] == deserialize_message(replayed["/gswam/future/h3/image"][frame - 1], Image)
        assert same, f"the future of frame {frame} differs"

    assert (futures[-1].width, futures[-1].height, nanos(futures[-1].header.stamp)) == (1242, 375, 23 * FRAME_NS)
    valid = camera.actions[1:]
    pairs = [p for a, o in zip(valid, objects, strict=True) for p in zip(a.actors, o.objects, strict=True)]
    assert len(pairs) > 10
    for (actor, _), detection in zip(pairs, (d for array in detections for d in array.detections), strict=True):
        assert (detection.id, detection.bbox.center) == (str(actor.id), actor.pose)
        assert sum(result.hypothesis.score for result in detection.results) == pytest.approx(actor.existence)
    for actor, same in pairs:
        assert same.existence_probability == pytest.approx(actor.existence)
        assert same.shape.dimensions == actor.size
        several = len(actor.alternatives) > 1
        moves = [a.transforms[-1] for a in actor.alternatives] if several else [actor.actions[-1].transform]
        for path, move in zip(same.kinematics.predicted_paths, moves, strict=True):
            assert (len(path.path), nanos(path.time_step)) == (31, FRAME_NS)
            travel = math.dist(*((p.position.x, p.position.y, p.position.z) for p in (actor.pose, path.path[-1])))
            assert travel == pytest.approx(math.hypot(move.translation.x, move.translation.y, move.translation.z))


def test_every_request_of_a_burst_is_answered(client, road):
    client.start("all", **{"camera.max_pixels": 120_000})
    grids = client.listen(OccupancyGrid, "gswam/map/grid", LATCHED)
    service = client.node.create_client(WhatIfBatch, "gswam/what_if_batch", qos_profile=RELIABLE)
    camera = Camera(client, road).connect()
    now = camera.play(range(5))
    client.wait(lambda: service.service_is_ready() and grids and grids[-1].header.stamp == now.header.stamp)
    replies = [service.call_async(WhatIfBatch.Request(**fan_of_candidates(now, 1 + n))) for n in range(60)]
    replies.append(service.call_async(WhatIfBatch.Request(**fan_of_candidates(now, 1000))))
    client.wait(lambda: all(reply.done() for reply in replies))
    assert [(r.result().message, len(r.result().state)) for r in replies] == [("", n) for n in [*range(1, 61), 1000]]
    batch = replies[-1].result()
    assert set(batch.state) == {Clearance.FREE, Clearance.UNKNOWN, Clearance.COLLISION}
    assert [math.isfinite(dt) for dt in batch.contact_dt] == [s == Clearance.COLLISION for s in batch.state]


def test_on_a_vehicle_with_tf_maps_services_and_the_example_planner(client, road, tmp_path):
    mount_camera(client, road, transform("map", "odom", (1000.0, 0.0, 0.0)))
    client.start("all", output_frame="map", save_dir=tmp_path)
    odometry, tf = client.listen(Odometry, "gswam/odometry"), client.listen(TFMessage, "/tf")
    markers, clouds = client.listen(MarkerArray, "gswam/markers"), client.listen(PointCloud2, "gswam/map/points")
    grids = client.listen(OccupancyGrid, "gswam/map/grid", LATCHED)
    infos = client.listen(CameraInfo, "gswam/future/h1/camera_info")
    camera = Camera(client, road).connect()
    client.wait(lambda: all(client.figures(f"gswam_{n}")["/tf_static"][0] != "0" for n in ("perception", "policy")))
    for frame in range(15):
        now = camera.step(frame)
        client.wait(lambda count=frame: len(grids) - 1 == len(odometry) - 1 == len(infos) == len(tf) == count)

    x = odometry[-1].pose.pose.position.x
    assert (now.valid, now.header.frame_id, now.ego.pose.position.x) == (True, "map", pytest.approx(1000 + x))
    assert (odometry[-1].header.frame_id, odometry[-1].child_frame_id) == ("odom", "base_link")
    assert odometry[-1].twist.twist.linear.x == pytest.approx(13.5, abs=1.5)
    assert tf[-1].transforms[0].transform.translation.x == x
    assert client.wait(lambda: markers)[-1].markers[1].header.frame_id == "map"
    assert client.wait(lambda: clouds)[-1].width > 50_000
    assert set(grids[-1].data) == {-1, 0, 100}

    def what_if(x, y, **more):
        now.ego.actions = [Action(dt=1.0)]
        now.ego.actions[0].transform.translation.x, now.ego.actions[0].transform.translation.y = x, y
        reply = client.call(WhatIf, "gswam/what_if", header=now.header, ego=now.ego, **more)
        assert reply.success, reply.message
        return reply

    in_lane = what_if(8.0, 0.0, frame_dt=[0.2, 0.5])
    assert in_lane.least.state == Clearance.FREE, in_lane.least
    assert [nanos(f.header.stamp) for f in in_lane.frames] == [16 * FRAME_NS, 19 * FRAME_NS]
    depth = np.frombuffer(in_lane.depths[0].data, "<f4").reshape(375, 1242)
    assert depth[350, 621] == pytest.approx(721.5 * 1.65 / (350 - 173), rel=0.15)  # the road, by the camera's height
    assert what_if(15.0, -15.0).least.state == Clearance.COLLISION
    assert what_if(-40.0, 0.0).least.state == Clearance.UNKNOWN

    saved = client.call(Trigger, "gswam/save_map")
    assert saved.success and list(tmp_path.iterdir()) == [pathlib.Path(saved.message)]

    advice = client.listen(Twist, "safe_speed")
    planner = client.spawn([pathlib.Path(GSWAM).with_name("example_planner.py")])
    client.wait(lambda: client.node.count_subscribers("/gswam/actions") == 2)
    client.wait(lambda: client.node.count_publishers("/safe_speed"))
    assert any(camera.step(n) and client.poll(lambda: any(a.linear.x > 0 for a in advice), 5) for n in range(15, 20))
    assert client.stop(planner) == 0

    assert client.call(Trigger, "gswam/reset").success
    assert camera.step(20).ego.pose.position.x == pytest.approx(1000 - 1.1, abs=0.1)
