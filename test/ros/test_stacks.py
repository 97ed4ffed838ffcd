"""What Autoware and Nav2 require of gswam. Neither is installed, so their rules are written out here."""

import json
import math
import pathlib

import numpy as np
import pytest
import yaml
from ament_index_python import get_package_share_directory
from autoware_perception_msgs.msg import PredictedObjects
from gswam_msgs.msg import FutureGrids, GridLayers
from harness import BEST_EFFORT, FRAME_NS, LATCHED, RELIABLE, Camera, mount_camera, nanos, transform
from launch_reader import Launch
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import PointCloud2
from tf2_msgs.msg import TFMessage

CONFIG = pathlib.Path(get_package_share_directory("gswam")) / "config"
NAV2 = yaml.safe_load((CONFIG / "nav2.yaml").read_text())
LOCAL, GLOBAL = (NAV2[name][name]["ros__parameters"] for name in ("local_costmap", "global_costmap"))
FREE, LETHAL, NO_INFORMATION = 0, 254, 255


def test_autoware_gets_objects_in_map_and_keeps_its_tf(client, road, tmp_path):
    mount_camera(client, road)
    client.spawn(Launch("autoware.launch.xml", tmp_path).commands[0])
    objects = client.listen(PredictedObjects, "/perception/object_recognition/objects")
    heard, localisation = client.listen(TFMessage, "/tf"), client.node.create_publisher(TFMessage, "/tf", RELIABLE)
    camera = Camera(client, road).connect()
    client.wait(lambda: client.figures("gswam_perception")["/tf_static"][0] != "0")
    client.wait(lambda: localisation.get_subscription_count() == 3)
    # The vehicle heads along y, far from the origin, as in a map of MGRS coordinates.
    for frame in range(10):
        link = transform("map", "base_link", (81000.0, 49000 + 1.35 * frame, 40.0), (0.0, 0.0, 0.5**0.5, 0.5**0.5))
        link.header.stamp.sec, link.header.stamp.nanosec = 1, frame * FRAME_NS
        localisation.publish(TFMessage(transforms=[link]))
    client.wait(lambda: client.figures("gswam_perception")["/tf"].startswith("10 "))
    actions = camera.play(range(9), start_ns=10 * FRAME_NS)
    client.wait(lambda: objects and objects[-1].header.stamp == actions.header.stamp)

    assert objects[-1].header.frame_id == "map"
    assert {m.transforms[0].header.frame_id for m in heard} == {"map"} and len(heard) == 10
    kinematics = [o.kinematics for o in objects[-1].objects]
    ahead = [k for k in kinematics if abs(k.initial_pose_with_covariance.pose.position.x - 81000) < 1.5]
    (lead,) = (k for k in ahead if k.initial_twist_with_covariance.twist.linear.x > 8)
    start, end = lead.initial_pose_with_covariance.pose.position, lead.predicted_paths[0].path[-1].position
    assert 10 < start.y - 49010.8 < 35 and start.z == pytest.approx(41, abs=1.5) and end.y - start.y > 24
    for o in objects[-1].objects:
        assert o.classification and min(o.shape.dimensions.x, o.shape.dimensions.y) > 0
        assert sum(path.confidence for path in o.kinematics.predicted_paths) == pytest.approx(1)
        assert all(
            path.path[0] == o.kinematics.initial_pose_with_covariance.pose for path in o.kinematics.predicted_paths
        )


def test_the_nav2_file_has_what_its_servers_need_to_start():
    servers = {name: section.get(name, section)["ros__parameters"] for name, section in NAV2.items()}
    assert servers["docking_server"]["dock_plugins"] and servers["collision_monitor"]["observation_sources"]
    for name, parameters in servers.items():
        for key, value in parameters.items():
            if key.endswith("plugins"):  # A plugin without its class is fatal.
                assert all("::" in parameters[plugin]["plugin"] for plugin in value), name
            if "frame" in key:  # Nothing publishes map.
                assert value in ("odom", "base_link"), name
    own = yaml.safe_load((CONFIG / "gswam.yaml").read_text())["/**/gswam_world"]["ros__parameters"]
    corners = {
        (x, side * own["footprint.width_m"] / 2)
        for x in (own["footprint.front_m"], -own["footprint.rear_m"])
        for side in (-1, 1)
    }
    for costmap in (LOCAL, GLOBAL):
        assert set(map(tuple, json.loads(costmap["footprint"]))) == corners
        assert costmap["inflation_layer"]["inflation_radius"] > max(math.hypot(*corner) for corner in corners)
        assert isinstance(costmap["width"], int) and costmap["plugins"][-1] == "inflation_layer"


def points_of(cloud):
    assert [(f.name, f.offset, f.datatype) for f in cloud.fields] == [(n, 4 * i, 7) for i, n in enumerate("xyz")]
    return np.frombuffer(cloud.data, "<f4").reshape(-1, 3)


class Costmap:
    """Nav2's ObstacleLayer under the shipped parameters, then its InflationLayer's rule for unknown space."""

    def __init__(self, origin):
        self.origin, self.layer = np.array(origin), LOCAL["gswam_layer"]
        self.side = round(LOCAL["width"] / LOCAL["resolution"])
        self.costs = np.full((self.side, self.side), NO_INFORMATION if LOCAL["track_unknown_space"] else FREE)

    def cells(self, points):
        cells = np.floor((points - self.origin) / LOCAL["resolution"]).astype(int) + self.side // 2
        return tuple(cells[((cells >= 0) & (cells < self.side)).all(axis=1)].T)

    def add(self, source, cloud):
        assert cloud.header.frame_id == LOCAL["global_frame"]
        points = points_of(cloud)
        kept = (points[:, 2] >= source["min_obstacle_height"]) & (points[:, 2] <= source["max_obstacle_height"])
        points = points[kept, :2]
        ranges = np.linalg.norm(points - self.origin, axis=1)
        for point, range_m in zip(points, ranges, strict=True) if source["clearing"] else ():
            shares = np.arange(0, min(range_m, source["raytrace_max_range"]), LOCAL["resolution"]) / range_m
            self.costs[self.cells(self.origin + shares[:, None] * (point - self.origin))] = FREE
        if source["marking"]:
            self.costs[self.cells(points[ranges <= source["obstacle_max_range"]])] = LETHAL

    def blocks(self, x, y):
        """Tells whether the controller would refuse the footprint there."""
        outline = np.mgrid[-1:3.7:0.1, -0.9:0.91:0.1].reshape(2, -1).T + (x, y)
        refused = (LETHAL, NO_INFORMATION) if LOCAL["inflation_layer"]["inflate_around_unknown"] else (LETHAL,)
        return np.isin(self.costs[self.cells(outline)], refused).any()


def test_nav2_can_drive_on_free_road_alone_and_stops_when_gswam_is_blind(client, road):
    mount_camera(client, road)
    client.start("all")
    sources = [LOCAL["gswam_layer"][name] for name in LOCAL["gswam_layer"]["observation_sources"].split()]
    sources.sort(key=lambda source: source["marking"])  # Clearing comes first.
    clouds = [client.listen(PointCloud2, source["topic"], BEST_EFFORT) for source in sources]
    grids, layers = (
        client.listen(OccupancyGrid, "gswam/map/grid", LATCHED),
        client.listen(GridLayers, "gswam/map/layers"),
    )
    futures = client.listen(FutureGrids, "gswam/map/future")
    camera = Camera(client, road).connect()
    client.wait(lambda: client.figures("gswam_perception")["/tf_static"][0] != "0")
    for frame in range(3):
        now = camera.step(frame)
        client.wait(
            lambda n=frame: len(grids) - 1 == len(layers) - 1 == len(futures) == len(clouds[0]) == len(clouds[1]) == n
        )

    x, y = now.ego.pose.position.x, now.ego.pose.position.y
    costmap = Costmap((x, y))
    for source, received in zip(sources, clouds, strict=True):
        costmap.add(source, received[-1])
    assert not any(costmap.blocks(x + ahead, y) for ahead in range(10))
    assert costmap.blocks(x, y + 4) and (costmap.costs == LETHAL).any()  # Beside the car it has never looked.
    assert len(points_of(clouds[1][-1])) == grids[-1].data.count(100)

    probability, states = np.array(layers[-1].probability), np.array(grids[-1].data)
    assert (
        probability[states == 0].max() < 41
        and (np.array(layers[-1].distance) == 0).tolist() == (probability >= 73).tolist()
    )
    assert [nanos(g.header.stamp) for g in futures[-1].grids] == [(2 + 5 * n) * FRAME_NS for n in range(1, 7)]

    # The clouds pause, which puts the costmap out of date. The obstacles stay.
    assert all(0 < source["expected_update_rate"] <= 0.5 for source in sources)
    camera.step(3, dark=True)
    client.wait(lambda: len(grids) == 4)
    client.poll(lambda: False, 0.3)
    assert [len(received) for received in clouds] == [2, 2] and grids[-1].data.count(100) > 0.8 * grids[-2].data.count(
        100
    )
