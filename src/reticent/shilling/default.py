"""The default without labels: three searches, each among the accounts that the ones before it left."""

from reticent.shilling.bursts import bursts
from reticent.shilling.findings import Findings
from reticent.shilling.generated import generated_groups
from reticent.shilling.profiles import Profiles
from reticent.shilling.rings import rings


def unlabelled(profiles: Profiles) -> Findings:
    found = generated_groups(profiles)
    for search in (rings, bursts):
        found |= search(profiles, ~found.flagged)
    return found
