"""What the ledgers say, for `crewgate status` and the dashboards that read its JSON."""

from crewgate.gate.overview.detail import workflow_detail
from crewgate.gate.overview.totals import overview

__all__ = ["overview", "workflow_detail"]
