import itertools
import os

import pytest
from harness import FASTDDS_PROFILE, PROFILE_VARIABLE, SHARED, Client, convert

# A killed node lingers in the graph, so each test has a domain of its own.
domains = itertools.count(1)


@pytest.fixture
def client(monkeypatch):
    # As the docs advise for a best-effort camera's driver. The nodes are left to choose for themselves.
    monkeypatch.setenv(PROFILE_VARIABLE, FASTDDS_PROFILE)
    client = Client(next(domains))
    del client.environment[PROFILE_VARIABLE]
    monkeypatch.undo()
    yield client
    client.close()


@pytest.fixture(scope="session")
def road_input():
    if not SHARED.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"the recordings are not in {SHARED}; set GSWAM_SHARED")
    return [SHARED / "data/kitti_tracking/training", "--sequence", "0010"]


@pytest.fixture(scope="session")
def road(road_input, tmp_path_factory):
    return convert(tmp_path_factory.mktemp("road") / "road.mcap", *road_input)
