"""Every metric, in the order shown, and what it means."""

import math
from typing import NamedTuple


class Metric(NamedTuple):
    label: str
    meaning: str
    topic: str = "lists"
    highest: float = 1


def _error(label: str, meaning: str) -> Metric:
    return Metric(label, f"{meaning} Lower is better.", "ratings", math.inf)


METRICS = {
    "recall": Metric("Recall", "Of the hidden likes that could fit in the list, the share that it holds."),
    "precision": Metric("Precision", "The share of the list that the reader went on to like."),
    "f1": Metric("F1", "The harmonic mean of recall and precision."),
    "ndcg": Metric("NDCG", "Like recall, with more credit for likes near the top."),
    "hit_rate": Metric("Hit rate", "The share of readers whose list holds at least one hidden like."),
    "mrr": Metric("MRR", "The mean of one over the next read's place in the list, or 0 if it is not there."),
    "coverage": Metric("Coverage", "The share of items shown to at least one test reader."),
    "novelty": Metric(
        "Novelty", "How rare the listed items are, in bits: one more means half as many readers.", highest=math.inf
    ),
    "diversity": Metric("Diversity", "How little the listed items' readers overlap, from 0 to 1."),
    "rmse": _error("RMSE", "The root of the mean squared error of a predicted rating."),
    "mae": _error("MAE", "The mean error of a predicted rating."),
    "rmse_extreme": _error("RMSE, extreme", "For ratings at either end of the scale."),
    "mae_extreme": _error("MAE, extreme", "For ratings at either end of the scale."),
    "rmse_moderate": _error("RMSE, moderate", "For ratings away from the ends of the scale."),
    "mae_moderate": _error("MAE, moderate", "For ratings away from the ends of the scale."),
    "entropy": Metric(
        "Entropy",
        "The bits of a rating still unknown to someone who sees the server's record of it.",
        "privacy",
        math.inf,
    ),
    "privacy_loss": Metric(
        "Privacy loss", "The share of a rating's uncertainty that this record takes away.", "privacy"
    ),
    "anonymity_set": Metric(
        "Anonymity set",
        "How many records fit a reader as well as their own, given eight of their ratings.",
        "privacy",
        math.inf,
    ),
}
