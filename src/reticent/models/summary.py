"""What a model says about itself, as figures and in plain words. All of it comes from the file, so it is as private."""

import math
from typing import Any

from reticent.models.contents import Contents
from reticent.models.features import Words
from reticent.models.freshness import HOUR
from reticent.privacy.accounting import NO_READERS

_FEW_LEARNED = 100
_READERS_TO_LEARN = 3000  # at ε = 1, roughly, on the public data sets; it falls as ε rises


def figures(model: Contents) -> dict[str, Any]:
    guarantee, scale = model.guarantee, model.rating_scale
    return {
        "model": model.name,
        "settings": model.settings,
        "private": guarantee is not None,
        "unit": guarantee and guarantee.unit,
        "epsilon": guarantee and guarantee.epsilon,
        "delta": guarantee and guarantee.delta,
        "exposes": model.exposes,
        "predicts": "ratings" if model.predicts_ratings else "scores",
        "channel": model.channel,
        "one_server_epsilon": model.one_server_epsilon,
        "epochs": model.epochs,
        "readers": model.readers,
        "items": len(model.items),
        "learned_items": len(model.links),
        "items_from": "catalog" if model.from_catalog else "selection" if guarantee else "log",
        "followed_items": len(model.follows.items) if model.follows else 0,
        "groups": len(model.groups.weights) if model.groups else 0,
        "content": model.features and ("words" if isinstance(model.features, Words) else "embeddings"),
        "half_life_hours": model.half_life and round(model.half_life / HOUR, 1),
        "rating_scale": scale and [scale.low, scale.high],
    }


def in_words(model: Contents) -> list[str]:
    return [_guarantee(model), *_channel(model), _coverage(model), *_other_signals(model), *_advice(model)]


def _guarantee(model: Contents) -> str:
    if model.guarantee is None and model.exposes:
        return f"NOT PRIVATE. This file holds {model.exposes}. Do not publish it."
    if model.guarantee is None:
        return (
            "NOT PRIVATE. This model was built without noise and can reveal what single readers did. Do not publish it."
        )
    if model.guarantee == NO_READERS:
        return "Made from the catalogue alone. It holds nothing about any reader, and cost no privacy."
    epsilon, delta, unit = model.guarantee.epsilon, model.guarantee.delta, model.guarantee.unit
    stated = f"Private for each whole {unit}, with ε = {epsilon:g} and δ = {delta:g}."
    if epsilon > 10:
        return f"{stated} An ε this large promises next to nothing."
    return (
        f"{stated} Whatever anyone concludes from this file was at most {math.exp(epsilon):,.2f} times as likely "
        f"with any one {unit} in the data as without, give or take a chance of δ."
    )


def _channel(model: Contents) -> list[str]:
    if (epsilon := model.one_server_epsilon) is None or model.guarantee is None:
        return []
    weaker = f"Against either server alone, which knows its own half of the noise, ε is {epsilon:g}"
    if model.channel == "mixed":
        return [
            f"Some readers came by the direct channel or from a log, and some by the split one. {weaker} for those."
        ]
    if model.guarantee.unit == "reader":
        return [f"Built from a log as the split channel's two servers would learn it. {weaker}."]
    return [f"Summed by the split channel's two servers, of which neither sees a history. {weaker}."]


def _coverage(model: Contents) -> str:
    learned, items = len(model.links), len(model.items)
    counted = "1 item" if items == 1 else f"{items:,} items"
    if model.from_catalog:
        among = f"the catalogue's {counted}"
    else:
        among = f"the {counted} {'with enough readers to be named safely' if model.guarantee else 'in the log'}"
    if not items:
        return "No item has enough readers to be named safely, so this model recommends nothing."
    if not learned and model.features:
        popularity = ", and by popularity" if model.epochs else ""
        return f"It ranks {among} by how like each reader's history they are{popularity}."
    if not learned and (model.follows or model.groups or model.ranking):
        return f"It ranks {among}."
    if not learned:
        return f"Everyone gets the same list: {among}, by popularity."
    rest = " The others are ranked by popularity." if learned < items else ""
    rest = " All are also ranked by their content." if model.features else rest
    return f"Of {among}, {learned:,} ({learned / items:.1%}) had enough readers to be learned.{rest}"


def _other_signals(model: Contents) -> list[str]:
    signals = []
    if model.follows and len(model.follows.items):
        signals.append(f"For {len(model.follows.items):,} items it knows what is read next.")
    if model.groups:
        groups, items = model.groups.weights.shape
        signals.append(f"It knows what {groups:,} groups of readers like among {items:,} of them.")
    if model.predictor and model.predicts_ratings:
        signals.append("It predicts ratings from {:g} to {:g}.".format(*model.predictor.ends))
    if model.half_life:
        signals.append(f"An item's appeal is taken to halve in {model.half_life / HOUR:,.0f} hours.")
    return signals


def _advice(model: Contents) -> list[str]:
    is_enough = len(model.links) >= max(min(_FEW_LEARNED, len(model.items) / 2), 1)
    if is_enough or model.guarantee is None or model.readers is None or model.name != "default" or model.follows:
        return []
    kind = "links between them" if model.features else "personal recommendations"
    catalog = "" if model.from_catalog else ", give a public list of items with --catalog"
    return [
        f"Too few readers share items for {'good' if len(model.links) else 'any'} {kind} at this ε. "
        f"At ε = 1 that takes some {_READERS_TO_LEARN:,} readers with several items each, and more for a large "
        f"catalogue. Use a log that covers more readers{catalog}, or raise --epsilon; `reticent evaluate` shows "
        "what each ε would give, and spends nothing."
    ]
