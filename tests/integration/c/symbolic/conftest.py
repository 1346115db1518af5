import pytest
from support.symbolic import prover


@pytest.fixture(scope="module")
def analyse():
    with prover() as function:
        yield function
