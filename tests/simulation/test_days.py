import pytest

from tests.simulation.world import World

pytestmark = pytest.mark.usefixtures("quickly")


def test_the_promises_hold_through_days_of_faults():
    for seed in range(50):
        try:
            World(seed).run()
        except Exception as error:
            error.add_note(f"Replay it: uv run python -m tests.simulation --first {seed}")
            raise


def test_a_seed_replays():
    def trace():
        world = World(7)
        world.run()
        return [line.partition("[omo:")[0] for line in world.time.trace]  # the secret is random

    assert trace() == trace()
