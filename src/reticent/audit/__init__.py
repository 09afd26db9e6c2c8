"""What a log, a table, a recommender or a deployment gives away, measured by attacking it."""

from reticent.audit.api import audit
from reticent.audit.result import Audit

__all__ = ["Audit", "audit"]
