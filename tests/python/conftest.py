import os

import pytest
from hypothesis import HealthCheck, settings

import fibril as fb

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("thorough", settings.get_profile("seeded"), max_examples=3000)
settings.load_profile("seeded")

os.environ["JAX_NUM_CPU_DEVICES"] = "2"  # For shard_map. JAX reads it when it is imported.


def pytest_addoption(parser):
    parser.addoption(
        "--skip-absent-extras",
        action="store_true",
        help="skip a test when Fibril says that it needs an extra that is not installed",
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    try:
        return (yield)
    except ModuleNotFoundError as error:
        if item.config.getoption("skip_absent_extras") and "pip install 'fibril[" in str(error):
            pytest.skip(str(error))
        raise


@pytest.fixture
def restore_threads():
    count = fb.get_num_threads()
    yield
    fb.set_num_threads(count)
