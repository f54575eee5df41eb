"""What `mcp --record` keeps out of its file, and how that file still answers."""

from tests.connectors.gate.rig import Plugin, run, said

TOOLS = '''
def get_owner(order: str):
    """Whose order it is."""
    return {"email": "ada@corp.test", "api_key": "sk-live-0123456789abcdefghij"}

def get_orders(email: str):
    """Their orders."""
    return f"{len(email)} orders"
'''
ADA, BOB = "ada@corp.test", "robert@corp.test"


def test_a_recording_is_redacted_and_answers_the_same_client(tmp_path):
    shop, file = Plugin(tmp_path), tmp_path / "shop.json"
    shop.write("crm.py", TOOLS)
    shop.write("tools.yaml", "sources: {crm: {python: crm.py}}")

    async def work(flag):
        async with shop.stdio(flag, file) as client:

            async def orders_of(email):
                return said(await client.call_tool("crm__get_orders", {"email": email}))

            owner = (await client.call_tool("crm__get_owner", {"order": "A-1"})).structured_content
            answers = [await orders_of(BOB), await orders_of(owner["email"])]
            if flag == "--replay":
                assert await orders_of(BOB) == answers[0]
                assert (await orders_of("a third address"))[0]
            return answers

    assert run(work("--record")) == [(False, "16 orders"), (False, "13 orders")]
    assert [one for one in (ADA, BOB, "sk-live") if one in file.read_text()] == []
    assert run(work("--replay")) == [(False, "16 orders"), (False, "13 orders")]
