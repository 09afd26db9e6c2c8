"""The public half of a model, which comes from the catalogue alone, and how the two halves are joined."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from reticent.errors import DataError, OptionError
from reticent.models import freshness
from reticent.models.contents import Contents
from reticent.models.features import Embeddings, Features
from reticent.models.links import Links
from reticent.privacy.accounting import NO_READERS

if TYPE_CHECKING:
    from reticent.data.catalog import Catalog

type Embed = Callable[[Sequence[str], str], NDArray[np.float32]]
"""Stands in for `data.embeddings.embed`."""


def describe(catalog: Catalog, embeddings: str | None = None, embed: Embed | None = None) -> Contents:
    """A model that knows no reader, with its items in the catalogue's order. It can be `listed` like any other."""
    return with_features(catalog, _features(catalog, embeddings, embed))


def with_features(catalog: Catalog, features: Features | None) -> Contents:
    """As `describe`, where the items' features are already made."""
    return Contents(
        name="default",
        guarantee=NO_READERS,
        epochs=0,
        from_catalog=True,
        readers=None,
        rating_scale=None,
        items=catalog.ids,
        titles=catalog.titles,
        categories=catalog.categories,
        details=catalog.details,
        features=features,
        popularity=np.zeros(len(catalog.ids), np.float32),
        links=Links.none(),
    )


def half_life_of(listing: Contents, typical_age: float | None) -> float | None:
    """By the age at which items are read, if that is known. A shop's new stock is not taken for news without it."""
    published = freshness.dates(listing.details.published)
    if published is None:
        return None
    if typical_age is None and (listing.details.prices or not freshness.looks_like_news(published)):
        return None
    half_life = max(typical_age or 0, freshness.pace(published))
    return round(half_life) if half_life <= freshness.LONGEST_LIFE else None


def aged(
    model: Contents, listing: Contents, seconds: float, end: float | None = None, typical_age: float | None = None
) -> Contents:
    """With recency worked into a popularity that was counted for so long, perhaps for ever, up to `end` or else up
    to the newest item."""
    published, places = freshness.dates(listing.details.published), listing.places_of(model.items)
    if published is None or not len(places):
        return model
    published = np.where(places >= 0, published[places], published.min())
    end = float(published.max()) if end is None else end
    start = end - seconds
    if typical_age is None:
        typical_age = freshness.typical_age(model.popularity, (end if math.isinf(start) else start) - published)
    if (half_life := half_life_of(listing, typical_age)) is None:
        return model
    rates = freshness.rates_at_end(model.popularity, published, start, end, half_life)
    return replace(model.with_popularity(rates), half_life=half_life)


def listed(model: Contents, listing: Contents) -> Contents:
    """The model of just the catalogue's items, with all that it says of them. This uses no reader's data."""
    known = listing.places_of(model.items)
    kept = np.flatnonzero(known >= 0)
    kept = kept[np.sort(np.unique(known[kept], return_index=True)[1])]  # two items may since have been merged
    new = np.delete(np.arange(len(listing.items)), known[kept])
    if (published := freshness.dates(listing.details.published)) is not None:
        new = new[np.argsort(-published[new], kind="stable")]
    public = listing.take(np.concatenate([known[kept], new]))
    joined = replace(
        model.take(np.concatenate([kept, np.full(len(new), -1)])),
        from_catalog=True,
        items=public.items,
        titles=public.titles,
        categories=public.categories,
        details=public.details,
        features=public.features,
        half_life=model.half_life if model.epochs else half_life_of(listing, None),
    )
    return joined.with_popularity(_with_newcomers(joined, len(kept)))


def require_something_to_rank_by(name: str, listing: Contents) -> None:
    """For a model that learns from no reader."""
    if listing.features is None and len(listing.items) > 1 and not (name == "default" and listing.details.published):
        raise DataError(
            "There is nothing to rank the catalogue by: no two of its items share a word, a category or a tag. "
            "See --catalog-title, --catalog-text and --catalog-category."
        )


def relisted(model: Contents, catalog: Catalog, embeddings: str | None, *, may_drop: bool) -> Contents:
    """`listed`, for a model whose log may be gone, so that a slip could not be made good."""
    if isinstance(model.features, Embeddings) and embeddings is None:
        raise OptionError("This model compares items by embeddings. Name their model again, with embeddings=.")
    listing = describe(catalog, embeddings)
    if not model.epochs:
        require_something_to_rank_by(model.name, listing)
    elif not may_drop and model.popularity[listing.places_of(model.items) < 0].sum() > model.popularity.sum() / 2:
        raise DataError(
            "This catalogue leaves out most of what readers read, and all that was learned of those items would be "
            "lost. Give the whole catalogue, or drop_unlisted=True."
        )
    return listed(model, listing)


def _with_newcomers(model: Contents, known: int) -> NDArray[np.float32]:
    """An item that nobody has had the chance to read is expected to do as the others did at its age."""
    if model.half_life is None or known == len(model.items):
        return model.popularity
    expected, total = model.freshness.copy(), model.popularity.sum()
    if total:
        expected[:known] = model.popularity[:known] * (expected[:known].sum() / total)
    return np.asarray(expected * ((total or 1) / expected.sum()))


def _features(catalog: Catalog, embeddings: str | None, embed: Embed | None) -> Features | None:
    from reticent.models.tfidf import words_of

    if embeddings is None or not catalog.ids:
        return words_of(catalog)
    if not (catalog.titles or catalog.texts):
        raise OptionError("--embeddings needs a catalogue with titles or text. See --catalog-title and --catalog-text.")
    from reticent.data.embeddings import embed as afresh

    labels = [", ".join(names) for names in catalog.categories or ()]
    columns = filter(None, (catalog.titles, labels, catalog.texts))
    texts = [". ".join(filter(None, row)) for row in zip(*columns, strict=True)]
    return Embeddings.of((embed or afresh)(texts, embeddings))
