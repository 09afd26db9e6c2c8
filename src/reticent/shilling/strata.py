"""Items of about the same popularity. A generator that looks only at popularity cannot tell them apart."""

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import rankdata

from reticent.shilling.profiles import Floats, Places


class Strata:
    """Narrow at the top, where popularity changes fastest: the one at rank r holds about 5√r. Ties stay together."""

    def __init__(self, popularity: Places) -> None:
        bands = np.sqrt(rankdata(-popularity, method="min") - 1) // 2.5
        _, self.of_item, self.sizes = np.unique(bands, return_inverse=True, return_counts=True)
        self.totals = np.bincount(self.of_item, popularity)
        items = np.arange(len(bands), dtype=np.int32)
        self.matrix = csr_array((np.ones(len(items), np.float32), (items, self.of_item.astype(np.int32))))

    def centred(self, vectors: Floats) -> Floats:
        return np.asarray(vectors - (self.matrix.T @ vectors / self.sizes[:, None])[self.of_item], np.float32)
