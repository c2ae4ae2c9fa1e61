"""A short version of parked.py: the van joins the background after five times `memory`."""

import pytest
from parked import faults
from stage import empty_scene


@pytest.mark.parametrize(("fps", "van"), [(2, True), (10, True), (5, False)])
def test_what_stands_still_raises_nothing_until_it_leaves(fps, van):
    assert faults(empty_scene(), fps, memory_s=5, parked_s=60, van=van) == []
