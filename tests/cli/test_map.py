from tests.support import chat

JOBS = (
    chat("get_order", ("refund_order", {"amount": 40, "total_items": 2})),
    chat("delete_account", ("refund_order", {"amount": 10})),
    chat("send_email", "frobnicate", "transfer_to_human"),
    chat("get_order"),
    chat(),
)


def rows(greenroom):
    return [
        (row["name"], row["risk"], row["jobs"]) for row in greenroom.json("map")["capabilities"]
    ]


def test_a_job_is_named_after_its_gravest_changing_function(greenroom):
    greenroom.load(*JOBS)
    assert [row for row in rows(greenroom) if row[2]] == [
        ("delete_account", "high", 1),
        ("send_email", "medium", 1),
        ("refund_order", "medium", 1),
        ("Look-ups", "low", 1),
        ("Conversation", "low", 1),
    ]


def test_init_writes_the_guesses_down_without_moving_the_number_or_confirming_them(greenroom):
    greenroom.load(*JOBS)
    greenroom.cases({"checks": [{"calls": "refund_order"}]})
    before = greenroom.json("coverage")
    assert greenroom.json("init")["written"] == ["tools.yaml", "map.yaml"]
    after = greenroom.json("coverage")
    same = (
        "score",
        "untested_paths",
        "failure_modes",
        "functions",
        "money_suggestions",
        "warnings",
    )
    assert {key: after[key] for key in same} == {key: before[key] for key in same}
    assert (
        "# money: {tool: refund_order, field: amount}"
        in (greenroom.folder / "map.yaml").read_text()
    )


def test_init_leaves_existing_files_alone_and_needs_jobs(greenroom):
    assert "greenroom import FILE" in greenroom("init", code=2).stderr
    greenroom.load(*JOBS)
    greenroom.write("map.yml", "# ours\n")
    assert greenroom.json("init")["left_alone"] == ["map.yml"]
    assert (greenroom.folder / "map.yml").read_text() == "# ours\n"


def test_suggested_money_counts_only_once_confirmed(greenroom):
    greenroom.load(JOBS[0])
    report = greenroom.json("coverage")
    assert report["capabilities"][0]["untested_money"] is None
    greenroom.run_printed(report["money_suggestions"][0]["command"])
    report = greenroom.json("coverage")
    assert (report["capabilities"][0]["untested_money"], report["money_suggestions"]) == (40, [])
    greenroom("map", "set", "refund_order", "--no-money")
    assert greenroom.json("coverage")["capabilities"][0]["untested_money"] is None


def test_risk_is_set_in_place_and_capabilities_can_be_added(greenroom):
    greenroom.load(*JOBS)
    text = "capabilities:\n  - name: Refunds # ours\n    tools: [refund_order]\n    risk: low\n"
    greenroom.write("map.yaml", text)
    greenroom("map", "set", "Refunds", "--risk", "high")
    assert (greenroom.folder / "map.yaml").read_text() == text.replace("low", "high")
    greenroom("map", "set", "Mail", "--tool", "send_*")
    greenroom("map", "set", "Look-ups", "--risk", "medium")
    assert rows(greenroom)[:3] == [
        ("Refunds", "high", 2),
        ("Mail", "medium", 1),
        ("Look-ups", "medium", 1),
    ]
    assert "Mail" in greenroom("map").stdout


def test_a_mistake_is_refused_with_the_nearest_name(greenroom):
    greenroom.load(*JOBS)
    mistakes = {
        ("refund_ordr", "--risk", "low"): "did you mean 'refund_order'?",
        ("refund_order", "--money", "amont"): "did you mean 'amount'?",
        ("refund_order", "--money", "refund_ordr:amount"): "did you mean 'refund_order'?",
        ("refund_order", "--money", "a..b"): "write FUNCTION:FIELD",
        ("refund_order",): "nothing to change",
    }
    for words, fix in mistakes.items():
        assert fix in greenroom("map", "set", *words, code=2).stderr
    assert not (greenroom.folder / "map.yaml").exists()


def test_setting_an_inferred_capability_moves_no_job(greenroom):
    greenroom.load(*JOBS)
    before = rows(greenroom)
    greenroom("map", "set", "refund_order", "--money", "amount")
    assert rows(greenroom) == before
