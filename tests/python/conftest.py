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

# JAX reads these when it is imported.
os.environ["JAX_NUM_CPU_DEVICES"] = "2"  # For shard_map.
os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")  # Its tests are mostly compiling.


@pytest.fixture
def restore_threads():
    count = fb.get_num_threads()
    yield
    fb.set_num_threads(count)
