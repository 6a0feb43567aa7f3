"""Truncated SVD of the user-by-item matrix, with blanks as zeros."""

from typing import TypeVar

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from r4tings_recommender.algorithms import svd_solvers
from r4tings_recommender.algorithms.base import Recommender, Trained, lower_k, side_fields
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.filesystem import is_connect
from r4tings_recommender.core.log import log
from r4tings_recommender.core.params import Setting, accessors, one_of, setting
from r4tings_recommender.core.ratings import Ratings
from r4tings_recommender.core.shared_params import HasK
from r4tings_recommender.kernels import lanczos
from r4tings_recommender.kernels.svd import SvdSide
from r4tings_recommender.models.grids import ITEMS, Corner, show_grid
from r4tings_recommender.models.params import ServingParams, output_setting
from r4tings_recommender.models.recommender import FactorModel


def _solver_setting(default: str) -> Setting[str]:
    doc = "rowmatrix (MLlib's distributed RowMatrix) or lanczos (the same answer, faster)"
    return setting(doc, one_of("rowmatrix", "lanczos"), default=default)


class _SvdParams(HasK, ServingParams):
    solver: Setting[str] = _solver_setting("lanczos")
    getSolver, setSolver = accessors(solver)


class _WorkbookParams(_SvdParams):
    solver: Setting[str] = _solver_setting("rowmatrix")
    outputCol: Setting[str] = output_setting("usv")


class SvdModel(FactorModel):
    """`userFactors` are U s and `itemFactors` are V.

    The sign of each component makes its largest item loading positive.
    """

    _side_type = SvdSide

    @property
    def singularValues(self) -> np.ndarray:
        return np.array(self._side.singular_values)

    @property
    def userFeatures(self) -> DataFrame:
        """The user column and `user_features`, a row of U."""
        values = F.lit(list(self._side.singular_values)).cast("array<double>")
        rows = self.userFactors.select("id", F.zip_with("features", values, lambda us, s: us / s))
        return rows.toDF(self.getUserCol(), "user_features")

    @property
    def itemFeatures(self) -> DataFrame:
        """The item column and `item_features`, a row of V."""
        return self.itemFactors.toDF(self.getItemCol(), "item_features")

    def _show_tables(self, corner: Corner) -> None:
        values = self.singularValues[:ITEMS]
        names = [f"f{number}" for number in range(len(values))]
        show_grid("singular values", ["s"], names, values[None])
        corner.show_users("user features", names, corner.users.features[:, :ITEMS] / values)
        corner.show_items("item features", names, self._side.features[:, :ITEMS])
        super()._show_tables(corner)


class SingleValueDecompositionModel(_WorkbookParams, SvdModel):
    """usv = sum_f U_uf s_f V_if."""

    _feeds_later_stage = True


class PureSVDModel(_SvdParams, SvdModel):
    """score = sum_f U_uf s_f V_if."""


M = TypeVar("M", bound=SvdModel)


class _Svd(_SvdParams, Recommender[M]):
    def _train(self, data: Ratings) -> Trained:
        asked = min(self.getK(), len(data.items))
        width = svd_solvers.block_width(data, asked)
        k = self._rank(data, copies=2 * (lanczos.basis_size(asked, width) + 8 * width) / asked + 4)
        solver, (values, vectors) = self._decompose(data, k)
        lower_k(k, len(values))
        features = lanczos.with_fixed_signs(vectors)
        side = SvdSide(**side_fields(data, features=features), singular_values=values.tolist())
        return Trained(side, {"k": max(len(values), 1), "solver": solver})

    def _decompose(self, data: Ratings, k: int) -> tuple[str, svd_solvers.Decomposition]:
        if self.getSolver() == "rowmatrix" and any(data.scale):
            obstacle = svd_solvers.row_matrix_obstacle(data, k)
            if obstacle and self.isSet(self.solver):
                raise InputError(f'{obstacle}. Use solver="lanczos", which gives the same answer.')
            if not obstacle:
                try:
                    return "rowmatrix", svd_solvers.by_row_matrix(data, k)
                except svd_solvers.Unsolved as failure:
                    log.warning("RowMatrix %s, so Lanczos takes over.", failure)
            elif not is_connect(data.spark):
                log.warning("%s, so Lanczos takes over.", obstacle)
        return "lanczos", svd_solvers.by_lanczos(data, k, self.getSeed())


class SingleValueDecomposition(_WorkbookParams, _Svd[SingleValueDecompositionModel]):
    """The rank-k SVD of the user-by-item matrix of `ratingCol`, with blanks as 0.

    usv = sum_f U_uf s_f V_if, in double precision; 0 for an unknown user or item. After a baseline,
    set ratingCol="residual". r4tings workbook, section 6.2.
    """

    _model_type = SingleValueDecompositionModel


class PureSVD(_Svd[PureSVDModel]):
    """The rank-k SVD of the raw ratings, with blanks as 0: good lists, but not predicted ratings.

    An unknown user or item scores 0. Cremonesi, Koren and Turrin 2010.
    """

    _model_type = PureSVDModel
