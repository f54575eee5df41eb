"""The nodes, by pool."""

from starlette.responses import Response

from greenroom.app.nodes.listing import NodeQuery, list_nodes
from greenroom.reports import node_wording
from greenroom.server.studio.visit import Pages, Visit

pages = Pages()


@pages.get("/studio/nodes")
def nodes(visit: Visit) -> Response:
    listed = visit.call(list_nodes, NodeQuery())
    return visit.page("studio/nodes/page.html", listed=listed, wording=node_wording)
