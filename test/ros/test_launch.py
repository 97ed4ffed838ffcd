"""Each launch file's nodes start with the arguments that it gives them, and predict."""

import json
import os
import pathlib
import re
import signal
import subprocess

import pytest
import yaml
from ament_index_python import get_package_share_directory
from harness import GSWAM, NODES, PATIENCE_S, Camera, Topics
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
    "oakd": ({"driver": "/front", "image": "image_raw"}, driver("/front/{}/image_raw", "/front/{}/camera_info")),
    "realsense": ({}, driver("/camera/camera/infra{}/image_rect_raw", "/camera/camera/infra{}/camera_info", "12")),
}


# These have tests of their own.
OTHERS = {"autoware.launch.xml", "surround.launch.xml"}


@pytest.mark.parametrize("file", sorted({path.name for path in (SHARE / "launch").iterdir()} - OTHERS))
def test_launch_file(client, road, tmp_path, file):
    name = file.removesuffix(".launch.xml")
    arguments, topics = CASES[name]
    launch = Launch(file, tmp_path, **arguments)
    commands = launch.commands
    assert launch.required == commands  # The launch ends with its bag, or with a node that cannot start.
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


def test_surround_subscribes_to_each_camera(client, tmp_path):
    (command,) = Launch("surround.launch.xml", tmp_path, cameras="/front,/back", image="image_rect").commands
    process = client.spawn(command)
    client.meet()
    client.wait(lambda: all(client.node.count_subscribers(f"/{name}/image_rect") for name in ("front", "back")))
    client.wait(lambda: "/back/image_rect" in client.health["gswam_perception"].message)
    assert client.stop(process) == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "mine.yaml"),
        ("gswam_world:\n  ros__parameters: {footprint.front: 2.0}\n", "did you mean footprint.front_m"),
    ],
    ids=["missing", "mistyped"],
)
def test_a_wrong_parameter_file_ends_the_launch(client, tmp_path, text, cause):
    file = tmp_path / "mine.yaml"
    if text:
        file.write_text(text)
    (command,) = Launch("stereo.launch.xml", tmp_path, params_file=str(file)).required
    ended = subprocess.run(command, env=client.environment, capture_output=True, text=True, timeout=PATIENCE_S)
    assert ended.returncode == 1 and cause in ended.stderr, ended.stderr


def test_a_crash_does_not(client, tmp_path):
    process = client.spawn(Launch("stereo.launch.xml", tmp_path, node="policy").commands[0])

    def children():
        tasks = pathlib.Path(f"/proc/{process.pid}/task").iterdir()
        return [int(pid) for task in tasks for pid in (task / "children").read_text().split()]

    client.meet(["gswam_policy"])
    (first,) = children()
    os.kill(first, signal.SIGKILL)
    client.wait(lambda: children() not in ([], [first]))
    client.meet(["gswam_policy"])
    assert client.stop(process) == 0


def test_cmake_passes_over_a_go_that_is_too_old(tmp_path):
    old = tmp_path / "go"
    old.write_text("#!/bin/sh\necho go1.18.1\n")
    old.chmod(0o755)
    script = pathlib.Path(__file__).parents[2] / "launch/find_go.cmake"
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    said = subprocess.run(["cmake", "-P", script], env=environment, capture_output=True, text=True, check=True).stdout
    assert said.strip().endswith("/go") and str(old) not in said


def test_viewers_show_topics_that_exist(client):
    client.start("all")
    for file, load in (("gswam.rviz", yaml.safe_load), ("foxglove.json", json.loads)):
        shown = {f"/{t}" for t in re.findall(r"gswam/[\w/]+", str(load((SHARE / "config" / file).read_text())))}
        assert len(shown) >= 4
        client.wait(lambda shown=shown: shown <= dict(client.node.get_topic_names_and_types()).keys())
