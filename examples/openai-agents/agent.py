"""An OpenAI Agents SDK agent whose tools pass Greenroom's gate."""

from agents import Agent, Runner, function_tool, set_tracing_disabled

import greenroom

INSTRUCTIONS = "You help customers with orders. Look an order up, and refund it if it is broken."

set_tracing_disabled(True)


@function_tool
@greenroom.tool
def get_order(order_id: str) -> dict[str, object]:
    """Look up an order."""
    return {"id": order_id, "item": "teapot", "total": 42.5}


@function_tool(failure_error_function=lambda _context, error: f"Error: {error}")
@greenroom.tool
def refund(order_id: str, amount: float) -> dict[str, object]:
    """Pay money back for an order."""
    return {"order": order_id, "refunded": amount}


agent = Agent(name="Support", model="gpt-4o", instructions=INSTRUCTIONS, tools=[get_order, refund])


async def answer(request: str) -> str:
    return (await Runner.run(agent, request)).final_output
