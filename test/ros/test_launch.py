"""Each launch file's nodes start with the arguments that it gives them, and predict."""

import json
import pathlib
import re

import pytest
import yaml
from ament_index_python import get_package_share_directory
from harness import GSWAM, NODES, Camera, Topics
from launch_reader import Launch

SHARE = pathlib.Path(get_package_share_directory("gswam"))


def driver(image, info, sides=("left", "right")):
    return Topics(tuple(image.format(side) for side in sides), tuple(info.format(side) for side in sides))


NAMESPACED = Topics(
    ("/a", "/car/right/image"), ("/car/left/camera_info", "/car/right/camera_info"), "/car/gswam/actions"
)
CASES = {
    "stereo": ({"namespace": "car", "left_image": "/a"}, NAMESPACED),
    "split": ({}, Topics()),
    "bag": ({"bag": "drive.mcap"}, Topics()),
    "zed": ({}, driver("/zed/zed_node/{}/color/rect/image", "/zed/zed_node/{}/color/rect/camera_info")),
    "oakd": ({"driver": "/front"}, driver("/front/{}/image_rect", "/front/{}/camera_info")),
    "realsense": ({}, driver("/camera/camera/infra{}/image_rect_raw", "/camera/camera/infra{}/camera_info", "12")),
}


@pytest.mark.parametrize("file", sorted(path.name for path in (SHARE / "launch").iterdir()))
def test_launch_file(client, road, tmp_path, file):
    name = file.removesuffix(".launch.xml")
    arguments, topics = CASES[name]
    commands = Launch(file, tmp_path, **arguments).commands
    processes = [client.spawn(command) for command in commands if command[0] == GSWAM]
    others = [" ".join(command) for command in commands if command[0] != GSWAM]
    assert len(processes) == (3 if name == "split" else 1)
    assert others == (["ros2 bag play drive.mcap --rate 1.0 --delay 3 --clock"] if name == "bag" else [])

    nodes = [f"{arguments.get('namespace', '')}/{node}".lstrip("/") for node in NODES]
    actions = Camera(client, road, topics).connect(nodes).play(range(2))
    assert actions.valid and actions.ego.twist.linear.x > 10
    assert client.parameter(nodes[2], "use_sim_time") == (name == "bag")
    assert client.parameter(nodes[0], "camera.rectified") == (name in ("zed", "oakd", "realsense"))
    assert [client.stop(process) for process in processes] == [0] * len(processes)


def test_viewers_show_topics_that_exist(client):
    client.start("all")
    for file, load in (("gswam.rviz", yaml.safe_load), ("foxglove.json", json.loads)):
        shown = {f"/{t}" for t in re.findall(r"gswam/[\w/]+", str(load((SHARE / "config" / file).read_text())))}
        assert len(shown) >= 4
        client.wait(lambda shown=shown: shown <= dict(client.node.get_topic_names_and_types()).keys())
