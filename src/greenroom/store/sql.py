"""The modules that need SQLAlchemy, each imported when it is first used: `sql.audit.append_entry`.

Loading that library and the schema takes a third of a second. So code that also runs where there
is no store, as `test` and `flow build` do in CI, goes through here. Other code imports them itself.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from greenroom.store import audit as audit
    from greenroom.store import call_totals as call_totals
    from greenroom.store import database as database
    from greenroom.store import erasure as erasure
    from greenroom.store import inbox as inbox
    from greenroom.store import installs as installs
    from greenroom.store import interned as interned
    from greenroom.store import listings as listings
    from greenroom.store import loans as loans
    from greenroom.store import notification_rules as notification_rules
    from greenroom.store import outbox as outbox
    from greenroom.store import past_jobs as past_jobs
    from greenroom.store import people as people
    from greenroom.store import policies as policies
    from greenroom.store import recordings as recordings
    from greenroom.store import revisions as revisions
    from greenroom.store import runs as runs
    from greenroom.store import settings as settings
    from greenroom.store import shadow_calls as shadow_calls
    from greenroom.store import tokens as tokens
else:

    def __getattr__(name: str) -> ModuleType:
        if name.startswith("_"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = globals()[name] = import_module(f"{__package__}.{name}")
        return module
