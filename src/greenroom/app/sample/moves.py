"""The calls and turns that several scenes share."""

from greenroom.app.sample.chat import Chat


def look_up(chat: Chat, status: str, **extra: str) -> None:
    order = {
        "order_id": chat.order,
        "customer_id": chat.customer,
        "email": chat.email,
        "item": chat.item,
        "total": chat.price,
        "status": status,
    }
    chat.call("orders.lookup", {"order_id": chat.order}, order | extra)


def track(chat: Chat, status: str) -> None:
    chat.call("shippo.track", {"order_id": chat.order}, {"status": status, "expected": chat.day})


def confirm(chat: Chat, question: str) -> None:
    chat.agent(question)
    chat.user("Yes, please.", "Yes, go ahead.", "That works, thanks.", "OK, do that.")


def refund(chat: Chat, error: str | None = None) -> None:
    # Models do sometimes send a number as text.
    amount = f"{chat.price:.2f}" if chat.chance(0.15) else chat.price
    result = error or {"refund_id": f"re_{chat.order[2:]}", "status": "succeeded"}
    chat.call("stripe.refund", {"order_id": chat.order, "amount": amount}, result)


def redirect(chat: Chat, error: str | None = None) -> None:
    arguments = {"order_id": chat.order, "address": chat.address}
    chat.call("orders.update_address", arguments, error or {"updated": True})


def send_email(chat: Chat, template: str) -> None:
    arguments = {"to": chat.email, "template": template, "order_id": chat.order}
    chat.call("email.send", arguments, {"sent": True})


def escalate(chat: Chat, summary: str) -> None:
    arguments = {"order_id": chat.order, "summary": summary}
    chat.call("helpdesk.escalate", arguments, {"ticket": f"T-{chat.order[2:]}"})


def report_damage(chat: Chat) -> None:
    chat.user(
        "My order {order} arrived damaged.",
        "The {item} from order {order} was damaged in the box. What can you do?",
        "Just opened {order} and the {item} is ruined. Not happy.",
        "hi, the {item} I got has a fault, order no. {order}",
    )
    look_up(chat, "delivered")
    confirm(chat, "I'm sorry about the {item}. Shall I refund {price} to your card?")


def ask_where(chat: Chat) -> None:
    chat.user(
        "Where is my order {order}?",
        "Any news on the {item}? The order number is {order}.",
        "{order} still hasn't turned up. Can you track it?",
        "Will order {order} get here by {day}? It's a present.",
    )


def ask_to_redirect(chat: Chat) -> None:
    chat.user(
        "I've moved. Can you send {order} to {address} instead?",
        "Wrong address on order {order}! It should be {address}.",
        "Please deliver the {item} ({order}) to my office: {address}.",
    )
    look_up(chat, "packing")
    confirm(chat, "Order {order} is still being packed. Shall I send it to {address}?")
