"""What a user of `implicit` does. Run with a log's path, it reads the log and fits ALS."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from implicit.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits


def read(path: Path) -> tuple[sparse.csr_matrix, list[str]]:
    """The matrix of users by items, and the items' ids."""
    table = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path, engine="pyarrow")
    (users, _), (items, ids) = (pd.factorize(table[column]) for column in table.columns[:2])
    return sparse.csr_matrix((np.ones(len(table), np.float32), (users, items))), [str(item) for item in ids]


def fit_als(matrix: sparse.csr_matrix, rounds: int = 15) -> AlternatingLeastSquares:
    with threadpool_limits(1, "blas"):  # as implicit advises: it runs its own threads
        model = AlternatingLeastSquares(factors=64, regularization=30, alpha=4, iterations=rounds)
        model.fit(matrix, show_progress=False)
    return model


if __name__ == "__main__":
    fit_als(read(Path(sys.argv[1]))[0])
