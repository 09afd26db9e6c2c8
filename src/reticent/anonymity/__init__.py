"""Tables that are safe to hand over: k-anonymity and its relatives, checked and enforced."""

from reticent.anonymity.api import anonymize, check
from reticent.anonymity.assessment import Assessment
from reticent.anonymity.release import Release

__all__ = ["Assessment", "Release", "anonymize", "check"]
