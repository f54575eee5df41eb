"""What a plugin does, for an auditor: as facts, a drawing and a printable page."""
