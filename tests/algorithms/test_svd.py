import numpy as np
import pytest

from r4tings_recommender import ItemKNN, PureSVD, SingleValueDecomposition
from r4tings_recommender.core.filesystem import is_connect
from tests.algorithms.dense import all_scores, as_frame, column

WORKED = np.array([[5.0, 3, 0, 1], [4, 0, 0, 1], [1, 1, 0, 5], [1, 0, 0, 4], [0, 1, 5, 4]])
RNG = np.random.default_rng(5)
AWKWARD = {
    "identical blocks": np.kron(np.eye(4), RNG.normal(size=(30, 40))),
    "rank two": RNG.normal(size=(50, 2)) @ RNG.normal(size=(2, 120)),
    "all zero": np.zeros((20, 120)),
    "identity": np.eye(150),
}


@pytest.mark.parametrize(("k", "error"), [(1, 56.428), (2, 17.624), (3, 3.382)])
def test_the_worked_pure_svd(spark, k, error):
    model = PureSVD(k=k).fit(as_frame(spark, np.where(WORKED > 0, WORKED, np.nan)))
    scores = all_scores(spark, model, WORKED.shape)
    assert np.sum((scores - WORKED) ** 2) == pytest.approx(error, abs=5e-4)
    if k == 2:
        assert scores[1] == pytest.approx([3.43, 1.28, -0.46, 1.09], abs=5e-3)


@pytest.mark.parametrize("solver", ["rowmatrix", "lanczos"])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_matrices(spark, solver, name):
    if solver == "rowmatrix" and is_connect(spark):
        pytest.skip("Spark Connect has no RowMatrix")
    matrix = AWKWARD[name]
    model = SingleValueDecomposition(k=5, solver=solver).fit(as_frame(spark, matrix))
    expected = np.linalg.svd(matrix, compute_uv=False)[:5]
    np.testing.assert_allclose(model.singularValues, expected[expected > 1e-9], rtol=1e-7)
    vectors = column(model.itemFeatures, "item_features")
    np.testing.assert_allclose(
        matrix.T @ matrix @ vectors, vectors * model.singularValues**2, atol=1e-6
    )


@pytest.mark.parametrize(("neighbors", "density"), [(None, 0.3), (3, 0.3), (None, 0.01)])
def test_item_knn_is_the_dense_cosine(spark, neighbors, density):
    rng = np.random.default_rng(6)
    matrix = rng.random((80, 80)) * ((rng.random((80, 80)) < density) | np.eye(80, dtype=bool))
    unit = matrix / np.linalg.norm(matrix, axis=0)
    cosine = unit.T @ unit
    if neighbors:
        cosine[cosine < np.sort(cosine)[:, [-neighbors - 1]]] = 0
    model = ItemKNN(neighbors=neighbors, numBlocks=2).fit(
        as_frame(spark, np.where(matrix > 0, matrix, np.nan))
    )
    np.testing.assert_allclose(all_scores(spark, model, matrix.shape), matrix @ cosine, atol=1e-5)
