"""What the nodes make of the middleware and of the other nodes in the graph."""

import pathlib
from xml.etree import ElementTree

import pytest
from harness import FASTDDS_PROFILE, PROFILE_VARIABLE, RELIABLE, Camera, Topics, mount_camera, transform
from rcl_interfaces.msg import Log
from tf2_msgs.msg import TFMessage

ROOMY_BYTES = 64 << 20


def segments(process):
    """Returns the sizes of the shared memory that a process has mapped."""
    paths = {line.split()[-1] for line in pathlib.Path(f"/proc/{process.pid}/maps").read_text().splitlines()}
    return [pathlib.Path(p).stat().st_size for p in paths if p.startswith("/dev/shm/fast") and pathlib.Path(p).exists()]


def start_alone(client, capfd, **environment):
    """Starts a node in a domain where it meets no other, so that all that it maps and joins is its own."""
    client.environment |= {"ROS_DOMAIN_ID": "200"} | environment
    process, said = client.start("policy"), []
    client.wait(lambda: said.append(capfd.readouterr().err) or "started" in "".join(said))
    return process


def test_the_nodes_have_room_for_images_unless_the_user_has_a_profile(client, capfd, tmp_path):
    process = start_alone(client, capfd)
    assert max(segments(process)) >= ROOMY_BYTES
    assert client.stop(process) == 0
    own = tmp_path / "own.xml"
    own.write_text(pathlib.Path(FASTDDS_PROFILE).read_text().replace(str(ROOMY_BYTES), str(ROOMY_BYTES // 8)))
    assert max(segments(start_alone(client, capfd, **{PROFILE_VARIABLE: str(own)}))) < ROOMY_BYTES


@pytest.mark.parametrize("reach", ["SUBNET", "LOCALHOST"])
def test_the_profile_does_not_widen_a_localhost_setting(client, capfd, reach):
    # On Humble, localhost-only works by replacing the built-in transports. One that a profile adds would stay.
    assert [kind.text for kind in ElementTree.parse(FASTDDS_PROFILE).findall(".//{*}type")] == ["SHM"]
    start_alone(client, capfd, ROS_AUTOMATIC_DISCOVERY_RANGE=reach)
    multicast_port = 7400 + 250 * 200
    assert (f":{multicast_port:04X} " in pathlib.Path("/proc/net/udp").read_text()) == (reach == "SUBNET")


def test_images_under_another_name_are_pointed_out(client, road):
    logs = client.listen(Log, "/rosout")
    Camera(client, road, Topics(image=("left/image_raw", "right/image_raw")))
    client.start("perception")
    client.wait(lambda: any(log.msg == "nothing publishes /left/image; did you mean /left/image_raw?" for log in logs))


def test_base_link_never_gets_a_second_parent(client, road):
    mount_camera(client, road)
    client.start("all", **{"camera.max_pixels": 120_000})
    heard, logs = client.listen(TFMessage, "/tf"), client.listen(Log, "/rosout")
    camera = Camera(client, road).connect()
    client.wait(lambda: all(client.figures(f"gswam_{n}")["/tf_static"][0] != "0" for n in ("perception", "policy")))

    def ours():
        return [m for m in heard if m.transforms[0].header.frame_id == "odom"]

    camera.play(range(4))
    client.wait(lambda: len(ours()) == 3)
    rival = client.node.create_publisher(TFMessage, "/tf", RELIABLE)
    client.node.create_timer(
        0.1, lambda: rival.publish(TFMessage(transforms=[transform("map", "base_link", (0.0,) * 3)]))
    )
    client.wait(lambda: int(client.figures("gswam_policy")["/tf"].split()[0]) > 3)
    camera.play(range(4, 7))
    client.wait(lambda: any("another node gives its frame a parent" in log.msg for log in logs))
    assert len(ours()) == 3
