import pytest

from support.team_simulation import Simulation


@pytest.mark.parametrize(("seed", "extra_erasures"), [(0, 0), (1, 0), (2, 0), (3, 1)])
def test_five_clones_agree_with_each_other_and_with_the_model(tmp_path, seed, extra_erasures):
    simulation = Simulation(tmp_path, seed, extra_erasures=extra_erasures)
    try:
        simulation.run()
    finally:
        print("\n".join(simulation.log))
