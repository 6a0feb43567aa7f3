"""Write synthetic ratings to parquet: log-normal activity, Zipf popularity, low-rank taste.

python scripts/generate.py ratings.parquet --rows 10000000 --users 70000 --items 10700
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

TASTES = 12
COMMUNITIES = 32


def draw_pairs(rng: np.random.Generator, rows: int, users: int, items: int) -> np.ndarray:
    """Distinct pairs, as user * items + item, in random order."""
    if rows > users * items // 2:
        raise SystemExit("Too dense: --rows may be at most half of --users times --items.")
    activity = rng.lognormal(0, 1, users)
    popularity = rng.permutation(1 / (np.arange(items) + 20.0))
    pairs = np.empty(0, np.int64)
    while len(pairs) < rows:
        counts = rng.multinomial(int((rows - len(pairs)) * 1.3) + 100, activity / activity.sum())
        drawn = [pairs]
        # Each community favours its own items, so that who rated what carries signal too.
        for community in range(COMMUNITIES):
            members = np.arange(community, users, COMMUNITIES)
            user = np.repeat(members, counts[members])
            appeal = popularity * np.random.default_rng(community).lognormal(0, 1, items)
            drawn.append(user * items + rng.choice(items, len(user), p=appeal / appeal.sum()))
        pairs = np.sort(np.concatenate(drawn))
        pairs = pairs[np.r_[True, pairs[1:] != pairs[:-1]]]
    rng.shuffle(pairs)
    return pairs[:rows]


def generate(
    path: Path,
    rows: int,
    users: int,
    items: int,
    *,
    strings: bool = False,
    skewed: bool = False,
    seed: int = 0,
) -> None:
    """Write `rows` half-star ratings to one parquet file."""
    rng = np.random.default_rng(seed)
    pairs = draw_pairs(rng, rows, users, items)
    spread = 0.55 * 0.88 ** np.arange(TASTES)
    taste, traits = (rng.normal(0, spread, (n, TASTES)) for n in (users, items))
    user_bias, item_bias = rng.normal(0, 0.35, users), rng.normal(0, 0.45, items)
    id_type = pa.string() if strings else pa.int32()
    schema = pa.schema({"user": id_type, "item": id_type, "rating": pa.float64()})

    def ids(prefix: str, index: np.ndarray) -> pa.Array:
        numbers = pa.array(index).cast(id_type)
        return pc.binary_join_element_wise(prefix, numbers, "") if strings else numbers

    with pq.ParquetWriter(path, schema) as writer:
        for start in range(0, rows, 1_000_000):
            u, i = np.divmod(pairs[start : start + 1_000_000], items)
            if skewed:
                u[::2] = 0
            score = 3.5 + user_bias[u] + item_bias[i] + np.einsum("ij,ij->i", taste[u], traits[i])
            stars = np.clip(np.round(2 * rng.normal(score, 0.65)) / 2, 0.5, 5)
            writer.write_table(pa.table([ids("user-", u), ids("item-", i), stars], schema=schema))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--users", type=int, default=70_000)
    parser.add_argument("--items", type=int, default=10_700)
    parser.add_argument("--strings", action="store_true", help="text ids rather than integers")
    parser.add_argument("--skewed", action="store_true", help="give one user half of all rows")
    parser.add_argument("--seed", type=int, default=0)
    generate(**vars(parser.parse_args()))
