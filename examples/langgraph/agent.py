"""A LangGraph agent whose tools pass Greenroom's gate."""

from langchain_core.messages import AIMessage, SystemMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langsmith import tracing_context

import greenroom

INSTRUCTIONS = "You help customers with orders. Look an order up, and refund it if it is broken."


@tool
@greenroom.tool
def get_order(order_id: str) -> dict[str, object]:
    """Look up an order."""
    return {"id": order_id, "item": "teapot", "total": 42.5}


@tool
@greenroom.tool
def refund(order_id: str, amount: float) -> dict[str, object]:
    """Pay money back for an order."""
    return {"order": order_id, "refunded": amount}


def ask_model(state: MessagesState) -> dict[str, list[AIMessage]]:
    model = ChatOpenAI(model="gpt-4o").bind_tools([get_order, refund])
    return {"messages": [model.invoke([SystemMessage(INSTRUCTIONS), *state["messages"]])]}


graph = StateGraph(MessagesState)
graph.add_node("model", ask_model)
graph.add_node("tools", ToolNode([get_order, refund], handle_tool_errors=greenroom.RefusedError))
graph.add_edge(START, "model")
graph.add_conditional_edges("model", tools_condition)
graph.add_edge("tools", "model")
agent = graph.compile(checkpointer=InMemorySaver())


def answer(request: str, history: list[dict[str, object]], thread_id: str) -> str:
    messages = [*history, {"role": "user", "content": request}]
    with tracing_context(enabled=False):
        state = agent.invoke({"messages": messages}, {"configurable": {"thread_id": thread_id}})
    return state["messages"][-1].text
