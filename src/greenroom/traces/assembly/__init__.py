"""Makes one job of one trace's spans and log records."""

from greenroom.traces.assembly.job import assemble, assemble_with_doubt

__all__ = ["assemble", "assemble_with_doubt"]
