import os

import pytest


@pytest.fixture(params=["rowmatrix", "lanczos"])
def solver(request):
    if request.param == "rowmatrix" and os.environ.get("R4TINGS_REMOTE"):
        pytest.skip("Spark Connect has no RowMatrix")
    return request.param
