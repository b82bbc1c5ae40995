import pytest


@pytest.fixture(params=["at once", "by a route"])
def either_way(request, monkeypatch):
    """Runs a test of a few items twice, the second time as if they were many."""
    if request.param == "by a route":
        for module in "validity.finest", "validity.ultrametric", "neighbors.routes":
            monkeypatch.setattr(f"validtree.{module}.FEW_ITEMS", 1)
