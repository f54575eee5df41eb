"""The egress proxy, between real clients and a server of the test's own."""

import asyncio
import http.client
import sys
from base64 import b64encode
from urllib.parse import urlsplit

import httpx2
import pytest

from greenroom.connectors.egress import egress_proxy
from tests.provider import Provider

ASKED = {"model": "scripted", "messages": []}


@pytest.fixture
def site():
    with Provider(lambda request: "Hello") as provider:
        provider.host = provider.url.removeprefix("http://")
        provider.route = f"{provider.url}/v1/chat/completions"
        yield provider


def through(hosts, act, own=()):
    async def run():
        async with egress_proxy(lambda: hosts, own) as egress:
            return await asyncio.to_thread(act, egress.variables), egress.refused

    return asyncio.run(run())


def post(site, body=ASKED):
    return lambda variables: httpx2.post(site.route, json=body, proxy=variables["HTTP_PROXY"])


def tunnel(site, variables):
    proxy = urlsplit(variables["HTTPS_PROXY"])
    secret = b64encode(f"{proxy.username}:{proxy.password}".encode()).decode()
    connection = http.client.HTTPConnection(proxy.hostname, proxy.port, timeout=30)
    connection.set_tunnel(site.host, headers={"Proxy-Authorization": f"Basic {secret}"})
    return connection


def status_in(connection):
    connection.request("POST", "/v1/chat/completions", '{"model": "scripted"}')
    answer = connection.getresponse()
    answer.read()
    return answer.status


def test_an_allowed_host_gets_the_request_without_the_proxys_password(site):
    answer, refused = through([site.host], post(site))
    assert (answer.json()["choices"][0]["message"]["content"], refused) == ("Hello", [])
    assert "proxy-authorization" not in site.requests[0].headers


def test_another_host_gets_nothing_and_the_refusal_says_why(site):
    answer, refused = through(["example.test"], post(site, ASKED | {"long": "x" * 2**22}))
    assert (answer.status_code, refused, site.requests) == (403, [site.host], [])
    assert f"may not reach {site.host}" in answer.text


def test_the_sessions_own_server_needs_no_listing(site):
    assert through([], post(site), own=[site.host])[0].status_code == 200


def test_it_serves_only_those_who_have_its_password(site):
    def without(variables):
        proxy = "http://" + variables["HTTP_PROXY"].rpartition("@")[2]
        return httpx2.post(site.route, json=ASKED, proxy=proxy)

    assert (through([site.host], without)[0].status_code, site.requests) == (407, [])


def test_a_tunnel_is_judged_by_its_host(site):
    assert through([site.host], lambda variables: status_in(tunnel(site, variables)))[0] == 200
    with pytest.raises(OSError, match="403"):
        through([], lambda variables: status_in(tunnel(site, variables)))


def test_an_open_tunnel_closes_once_its_host_is_out_of_reach(site):
    hosts = [site.host]

    def twice(variables):
        connection = tunnel(site, variables)
        status_in(connection)
        hosts.clear()
        with pytest.raises(ConnectionError):
            status_in(connection)

    assert (through(hosts, twice)[1], len(site.requests)) == ([site.host], 1)


def test_a_program_that_honours_the_variables_is_bound(site):
    program = f"import urllib.request as r; r.urlopen({site.route!r}, b'{{}}')"

    async def run():
        async with egress_proxy(list) as egress:
            process = await asyncio.create_subprocess_exec(
                sys.executable, "-c", program, env=egress.variables, stderr=asyncio.subprocess.PIPE
            )
            return (await process.communicate())[1]

    assert (b"403: Forbidden" in asyncio.run(run()), site.requests) == (True, [])
