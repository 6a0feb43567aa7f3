"""Choose a descent's regularisation and step on ratings held out of a sample."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from r4tings_recommender.algorithms.descent import Descent, Diverged
from r4tings_recommender.algorithms.iterative import summed_error
from r4tings_recommender.core.blocks import LocalBlocks
from r4tings_recommender.core.log import progress
from r4tings_recommender.core.ratings import counted
from r4tings_recommender.kernels import sgd, sgd_sides
from r4tings_recommender.kernels.sgd_merge import Merger

_FEWEST_RATINGS = 2000
# Large data is tried on a sixth of its users, so this many trials cost under two plain fits.
_MOST_TRIALS = 10
_SHARE, _SAMPLE_ROWS = 1 / 6, (1e6, 4e6)
# Another step must lower the squared error by this share: less is within the sample's noise.
_STEP_GAIN = 0.01
# A longer step might hold on the sample, and yet diverge on all the data.
_MOST_DOUBLINGS = 2


def tuned(start: Descent, *, reg: bool, step: bool) -> Descent:
    """Walk downhill from the usual values: regParam by factors of root 2, stepSize of 2."""
    data = start.data
    if data.count < _FEWEST_RATINGS or not (reg or step):
        return start
    share = np.clip(data.count * _SHARE, *_SAMPLE_ROWS) / data.count
    blocks = LocalBlocks(data.spark, data.blocks.collect(partial(sgd.sample, share)))
    sample = counted(data.spark, blocks, data.items, data.scale)[0]
    merger = replace(start, data=sample).prepare()
    errors: dict[tuple[int, int], float] = {}

    def at(place: tuple[int, int]) -> Descent:
        rule = start.rule._replace(reg=float(f"{start.rule.reg * 2 ** (place[0] / 2):.3g}"))
        return replace(
            start, rule=rule if place[0] else start.rule, step=start.step * 2 ** place[1]
        )

    def error(place: tuple[int, int]) -> float:
        if place not in errors and len(errors) < _MOST_TRIALS and place[1] <= _MOST_DOUBLINGS:
            errors[place] = _held_out_error(replace(at(place), data=sample), merger)
            progress("Choosing settings", len(errors), _MOST_TRIALS)
        return errors.get(place, math.inf)

    def walk(place: tuple[int, int], move: tuple[int, int], gain: float) -> tuple[int, int]:
        while error(ahead := (place[0] + move[0], place[1] + move[1])) < error(place) * (1 - gain):
            place = ahead
        return place

    place = walk((0, 0), (0, 1), _STEP_GAIN) if step else (0, 0)
    while step and math.isinf(error(place)) and len(errors) < _MOST_TRIALS:
        place = (0, place[1] - 1)
    if reg:
        lower = walk(place, (-1, 0), 0)
        place = lower if lower != place else walk(place, (1, 0), 0)
    return at(place)


def _held_out_error(trial: Descent, merger: Merger) -> float:
    items = trial.fresh()
    try:
        side = trial.side(items, len(list(trial.epochs(items, merger))))
    except Diverged:
        return math.inf
    task = partial(sgd_sides.add_validation, side)
    return summed_error(trial.data, task)[0]
