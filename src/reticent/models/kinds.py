"""The models that --model names, and what each learns from."""

from dataclasses import dataclass

from reticent.errors import OptionError
from reticent.models import grouping, recipes


@dataclass(frozen=True)
class Kind:
    recipe: recipes.Recipe | None
    """`None` for a model that needs no log."""
    reads_text: bool = False
    is_timely: bool = False
    """Whether the recipe is given the log's last days, in order, with strengths that fade with age."""


KINDS = {
    "default": Kind(recipes.item_pairs, reads_text=True),
    "popularity": Kind(recipes.popularity),
    "trending": Kind(recipes.trending, is_timely=True),
    "covisitation": Kind(recipes.covisitation, is_timely=True),
    "content": Kind(None, reads_text=True),
    "daily-learner": Kind(None, reads_text=True),
    "newsweeder": Kind(None, reads_text=True),
    "minhash": Kind(grouping.minhash_clusters),
    "plsi": Kind(grouping.plsi_topics),
    "acr": Kind(grouping.usage_profiles),
}

FOLDABLE = ("default", "covisitation", "trending", "popularity")
"""Those that a server can learn, by either channel."""


def kind_named(name: str) -> Kind:
    if name not in KINDS:
        raise OptionError(f"--model must be one of {', '.join(KINDS)}, not {name!r}.")
    return KINDS[name]
