import pytest

from support.team import Team


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


@pytest.fixture
def ana(team):
    """Ana's clone, whose memory is shared and has one decision and one service."""
    team.ana("record decision 'Round half up' --key decision:rounding --why 'It is usual'")
    team.ana("record entity service:api API")
    return team.share().ana


@pytest.fixture
def ben(team, ana):
    """Ben's clone. He has joined, and Ana has taken in the record of that."""
    clone = team.join("ben")
    clone.push()
    ana.sync()
    return clone
