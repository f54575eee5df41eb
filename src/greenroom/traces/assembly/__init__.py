"""Makes one job of one trace's spans and log records."""

from greenroom.traces.assembly.job import assemble

__all__ = ["assemble"]
