"""The models of a sweep of obfuscation policy against rate, after Berkovsky et al., 2007."""

from collections.abc import Iterable, Sequence
from typing import get_args

from reticent.errors import OptionError
from reticent.models.kinds import choice_of
from reticent.models.methods.lesson import Exposed
from reticent.privacy.obfuscation import Substitute

_RATES = (0.1, 0.3, 0.5, 0.7, 0.9)


def swept(models: list[str], policies: Sequence[str], rates: Iterable[float] | None) -> list[str]:
    """Each model as it is, and then each that can be obfuscated under every policy at every rate."""
    if not policies:
        if rates is not None:
            raise OptionError("--rate goes only with --obfuscate.")
        return models
    if not (chosen := [model for model in models if isinstance(choice_of(model).settings, Exposed)]):
        raise OptionError(
            "--obfuscate needs a model that is given readers' ratings as they are, such as user-knn or mf."
        )
    policies, rates = get_args(Substitute) if "all" in policies else policies, list(_RATES if rates is None else rates)
    more = (
        f"{model}{',' if ':' in model else ':'}obfuscate={policy},rate={rate}"
        for model in chosen
        for policy in policies
        for rate in rates
    )
    return list(dict.fromkeys([*models, *more]))
