import pytest

from greenroom.policy.egress import allows, hosts_for, newly_reachable
from greenroom.policy.rules import Policy

POLICY = Policy(egress={"public": ("*",), "confidential": ("crm.example.com",)})


@pytest.mark.parametrize(
    ("read", "hosts"),
    [
        ([], {"*", "crm.example.com"}),
        (["internal"], {"crm.example.com"}),
        (["confidential", "public"], {"crm.example.com"}),
        (["secret"], set()),
        (["no such level"], set()),
    ],
)
def test_a_job_reaches_the_hosts_of_its_level_and_above(read, hosts):
    assert hosts_for(POLICY, read) == hosts


@pytest.mark.parametrize(
    ("pattern", "host", "is_allowed"),
    [
        ("example.com", "EXAMPLE.com.", True),
        ("example.com", "a.example.com", False),
        ("*.example.com", "a.b.example.com", True),
        ("*.example.com", "example.com", False),
        ("*.example.com", "badexample.com", False),
        ("*.example.com", "*.example.com", False),
        ("*.example.com", "other.test\0.example.com", False),
        ("example.com:443", "example.com", True),
        ("example.com:80", "example.com", False),
        ("[::1]", "[::1]", True),
        ("*", "anything.test", True),
    ],
)
def test_a_pattern_fits_whole_names(pattern, host, is_allowed):
    assert allows([pattern], host, 443) is is_allowed


@pytest.mark.parametrize(
    ("new", "reachable"),
    [
        (Policy(egress={"public": ("*.example.org",)}), []),
        (Policy(egress={"internal": ("crm.example.com:443",)}), []),
        (Policy(egress={"internal": ("*.example.com",)}), ["*.example.com at the level internal"]),
        (Policy(egress={"secret": ("crm.example.com",)}), ["crm.example.com at the level secret"]),
        (
            Policy(levels=("public", "secret", "internal", "confidential"), egress=POLICY.egress),
            ["crm.example.com at the level secret"],
        ),
    ],
)
def test_a_change_names_the_hosts_that_come_within_reach(new, reachable):
    assert newly_reachable(POLICY, new) == reachable


def test_hosts_are_set_by_level_and_survive_an_export(greenroom, tmp_path):
    greenroom.json(
        "policy", "set", "--egress", "public=a.test, *.b.test", "--egress", "secret=c.test"
    )
    greenroom.json("policy", "set", "--egress", "secret=")
    greenroom.json("policy", "export", "-o", "policy.yaml")
    assert greenroom.json("policy", "apply", "-f", "policy.yaml")["summary"] == "no change"
    assert greenroom.json("policy", "show")["egress"] == {"public": ["a.test", "*.b.test"]}


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("pubic=a.test", "did you mean 'public'?"),
        ("public=https://a.test/v1", "with no scheme or path"),
        ("a.test", "write LEVEL=HOSTS"),
    ],
)
def test_a_mistake_in_the_hosts_is_refused(greenroom, given, said):
    assert said in greenroom("policy", "set", "--egress", given, code=2).stderr
