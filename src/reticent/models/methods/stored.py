"""Each method's part of the file, by its name there. A module is imported only when a file needs it."""

from importlib import import_module

from reticent.models.methods.base import Method

_CLASSES = {
    "centres": "centres.Centres",
    "factors": "factors.Factors",
    "friends": "friends.Friends",
    "limited": "limiter.Limited",
    "neighbourhood": "neighbourhood.Neighbourhood",
    "partners": "partners.Partners",
    "peers": "partners.Peers",
    "products": "perturbation.Products",
    "profiles": "profiles.Profiles",
    "projection": "linear.Projection",
    "subspace": "linear.Subspace",
    "tastes": "implicit_als.Tastes",
    "trust": "trust.Trust",
    "weights": "linear.Weights",
}


def method_named(name: str) -> type[Method]:
    module, kind = _CLASSES[name].split(".")
    found: type[Method] = getattr(import_module(f"{__package__}.{module}"), kind)
    return found
