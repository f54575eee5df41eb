"""A Pydantic AI agent whose tools pass Greenroom's gate. It is not instrumented."""

from pydantic_ai import Agent, ModelRetry

import greenroom

INSTRUCTIONS = "You help customers with orders. Look an order up, and refund it if it is broken."

agent = Agent("openai-chat:gpt-4o", instructions=INSTRUCTIONS)


@agent.tool_plain
@greenroom.tool
async def get_order(order_id: str) -> dict[str, object]:
    """Look up an order."""
    return {"id": order_id, "item": "teapot", "total": 42.5}


@greenroom.tool("refund")
async def pay_back(order_id: str, amount: float) -> dict[str, object]:
    return {"order": order_id, "refunded": amount}


@agent.tool_plain
async def refund(order_id: str, amount: float) -> dict[str, object]:
    """Pay money back for an order."""
    try:
        return await pay_back(order_id, amount)
    except greenroom.RefusedError as refusal:
        raise ModelRetry(str(refusal)) from None


async def answer(request: str) -> str:
    return (await agent.run(request)).output
