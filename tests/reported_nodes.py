"""Rows in the table of nodes, as nodes would write them."""

import json
import time

from greenroom.app.opening import open_context
from greenroom.store import nodes


def report_node(folder, name, pool="dev", *, ago=0, tools=None, **more):
    """`ago` is in seconds. `tools` are what its source `shop` lists, as they are stored."""
    heard_at = time.time_ns() - ago * 10**9
    facts = {"host": "box", "version": "1.0", "capacity": 64, "has_listed": True} | more
    report = nodes.Report(id=name, pool=pool, started_at=heard_at, heard_at=heard_at, **facts)
    listed = json.dumps([{"file": "shop.py", **tool} for tool in tools or ()])
    with open_context(folder) as context, context.store(create=True).writing() as connection:
        nodes.write_report(connection, report)
        nodes.write_listings(connection, name, nodes.Listings({"shop": listed}))
        nodes.forget_nodes(connection, time.time_ns())
