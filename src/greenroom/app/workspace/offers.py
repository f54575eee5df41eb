"""The operation that offers the installed revision's suggested rules again."""

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.operation import Nothing, operation
from greenroom.app.plugins.suggested import Offer, offers_of
from greenroom.app.plugins.versions import installed_revision, opened
from greenroom.core.access import VIEW_GOVERNANCE


class Offers(Struct):
    suggested_rules: list[Offer]


@operation("plugin.offers", VIEW_GOVERNANCE)
def installed_offers(context: Context, _request: Nothing) -> Offers:
    """The rules that the installed revision suggests, and the policy lacks."""
    revision = installed_revision(context)
    return Offers(offers_of(context, opened(context, revision).folder.load()) if revision else [])
