"""The real SDKs' clients, pointed at what an endpoint was handed."""

import anthropic
import openai

APIS = ["chat", "responses", "messages"]
ERRORS = (openai.APIError, anthropic.APIError)


def options(api, handed):
    url = handed["anthropic_base_url" if api == "messages" else "openai_base_url"]
    return {"base_url": url, "api_key": handed["token"]}


def create(api, handed, said, **more):
    retries = {"max_retries": more.pop("retries", 0)}
    sent = [{"role": "user", "content": said}]
    if api == "messages":
        client = anthropic.Anthropic(**options(api, handed), **retries)
        return client.messages.create(
            model="claude-sonnet-5-5", max_tokens=99, messages=sent, **more
        )
    client = openai.OpenAI(**options(api, handed), **retries)
    if api == "chat":
        return client.chat.completions.create(model="gpt-4o", messages=sent, **more)
    return client.responses.create(model="gpt-4o", input=sent, **more)


def text(api, handed, said, **more):
    reply = create(api, handed, said, **more)
    if api == "chat":
        return reply.choices[0].message.content
    return reply.output_text if api == "responses" else reply.content[0].text


def pieces(api, handed, said):
    """The text of a stream, as it comes."""
    with create(api, handed, said, stream=True) as stream:
        for event in stream:
            if api == "chat":
                yield from (one.delta.content for one in event.choices if one.delta.content)
            elif event.type == "response.output_text.delta":
                yield event.delta
            elif event.type == "content_block_delta":
                yield event.delta.text
