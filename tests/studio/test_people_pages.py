import re

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from playwright.sync_api import expect


def test_a_user_is_added_changed_and_removed(edge, page):
    page.goto("/studio/people")
    page.get_by_label("Name").fill("<b>")
    page.get_by_label("Role").select_option("admin")
    page.get_by_label("Teams").fill("support, billing,")
    page.get_by_label("content:").check()
    page.get_by_role("button", name="Add user").click()
    expect(page.get_by_role("alert")).to_contain_text("'<b>' cannot be a user's name")
    page.get_by_label("Name").fill("night shift")
    page.get_by_role("button", name="Add user").click()
    token = page.locator("#token").inner_text()
    assert token not in page.url + str(page.context.cookies())

    def rights():
        user = edge.call("user.me", token)["user"]
        return user["role"], user["content"], user["governance"], user["teams"]

    assert rights() == ("admin", True, True, ["billing", "support"])
    page.get_by_role("link", name="Done").click()
    assert token not in page.content()
    page.get_by_role("link", name="Change night shift").click()
    page.get_by_label("Role").select_option("viewer")
    page.get_by_label("content:").uncheck()
    page.get_by_role("button", name="Save").click()
    assert rights() == ("viewer", False, False, ["billing", "support"])

    page.get_by_role("link", name="Teams").click()
    page.get_by_role("button", name="Take night shift out of billing").click()
    page.get_by_role("button", name="Remove the team support").click()
    page.get_by_role("textbox", name="Team").fill("nights")
    page.get_by_label("Members").fill("night shift")
    page.get_by_role("button", name="Save team").click()
    expect(page.locator("tbody th")).to_have_text(["billing", "nights"])
    assert rights() == ("viewer", False, False, ["nights"])

    page.get_by_role("link", name="night shift").click()
    page.get_by_role("button", name="Remove night shift").click()
    edge.call("user.me", token, 401)


def test_the_lines_of_a_traces_only_token_set_up_an_exporter(tokens, edge, page, monkeypatch):
    page.goto("/studio/people/tokens")
    form = page.locator("form", has_text="only sends traces")
    form.get_by_label("Label").fill("<i>live</i>")
    form.get_by_label("Lifetime").fill("long")
    form.get_by_role("button").click()
    expect(page.get_by_role("alert")).to_contain_text("The lifetime is 'long'")
    form.get_by_label("Lifetime").fill("90d")
    form.get_by_role("button").click()
    token = page.locator("#token").inner_text()
    settings = dict(re.findall(r'export (\w+)="(.*)"', page.locator("#settings").inner_text()))
    assert settings["OTEL_EXPORTER_OTLP_ENDPOINT"] == edge.url
    monkeypatch.delenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", raising=False)
    for name, value in {**settings, "no_proxy": "127.0.0.1"}.items():
        monkeypatch.setenv(name, value)
    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter()))
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "get_order"}
    provider.get_tracer("test").start_span("execute_tool", attributes=attributes).end()
    provider.shutdown()
    assert [job["path"] for job in edge.call("job.list", tokens["viewer"])["jobs"]] == [
        ["get_order"]
    ]

    page.get_by_role("link", name="Done").click()
    expect(page.locator("tr", has_text="Browser session")).to_contain_text("owner")
    row = page.locator("tr", has_text="<i>live</i>")
    row.get_by_role("button", name="Revoke").click()
    expect(row).to_contain_text("Revoked")
    edge.call("job.import", token, 401)

    offered = edge.send("GET", "/studio/people/tokens", tokens["admin"]).text
    assert re.findall(r'<option.*? value="(\w+)"', offered) == ["admin", "operator", "viewer"]
    assert 'name="content"' not in edge.send("GET", "/studio/people", tokens["admin"]).text
