import csv
import io
import json
import random
from datetime import UTC, datetime

import openpyxl
import pytest

from greenroom.core.job import Status
from greenroom.core.limits import Limits
from tests.support import chat, jsonl, read_bytes

CALLS = """\
trace_id,timestamp,agent,request,tool_name,order_id,amount,status,result,answer,score
t1,2026-03-14 09:00:05,support,"Refund it, José",refund,A-1,1042.5,ok,refunded,Done.,0.9
t2,2026-03-02 10:15:00,support,Where is it?,lookup,007,,error,not found,Sorry.,0.25
t1,2026-03-14 09:00:01,support,"Refund it, José",lookup,A-1,,ok,Error-free,Done.,0.9
t3,2026-03-05 16:30:00,billing,Hello,,,,,,Hi!,1
"""


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))


def written(rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows(rows)
    return out.getvalue()


def workbook(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def jobs_in(table, **columns):
    data = table.encode() if isinstance(table, str) else table
    records, skips = read_bytes(data, columns=columns)
    assert skips == []
    return records


def calls_in(record):
    output = record.content.output_of
    return [(step.name, one.input, output(one), step.failed) for step, one in record.calls()]


def refusal(text, **columns):
    _, [skip] = read_bytes(text.encode(), columns=columns)
    return f"{skip.where}: {skip.reason}"


def moment(*parts):
    return int(datetime(*parts, tzinfo=UTC).timestamp()) * 10**9


def test_a_row_for_each_call_gives_jobs_in_order_of_time():
    refund, lost, greeting = jobs_in(CALLS)
    assert calls_in(refund) == [
        ("lookup", {"order_id": "A-1"}, "Error-free", False),
        ("refund", {"order_id": "A-1", "amount": 1042.5}, "refunded", False),
    ]
    assert calls_in(lost) == [("lookup", {"order_id": "007"}, "not found", True)]
    job, content = refund.job, refund.content
    assert (job.id, job.agent, job.score, len(job.steps)) == ("t1", "support", 0.9, 2)
    assert job.started_at == moment(2026, 3, 14, 9, 0, 1)
    assert (content.request, content.answer) == ("Refund it, José", "Done.")
    assert (greeting.job.path, greeting.content.answer) == ([], "Hi!")


def european():
    rows = rows_of(CALLS)
    for row in rows[1:]:
        row[1] = f"{row[1][8:10]}/{row[1][5:7]}/2026{row[1][10:]}"
        row[6], row[10] = row[6].replace("1042.", "1.042,"), row[10].replace(".", ",")
    return ("Export of March\r\n\r\n" + written(rows, ";")).encode("cp1252")


def typed_workbook():
    rows = rows_of(CALLS)
    for row in rows[1:]:
        row[1], row[10] = datetime.fromisoformat(row[1]), float(row[10])
    return workbook(Notes=[["Made by", "the export"]], Calls=rows)


SAVED = {
    "european": european,
    "utf-16 tsv": lambda: written(rows_of(CALLS), "\t").encode("utf-16"),
    "byte-order mark": lambda: CALLS.replace("trace_id", "Trace ID").encode("utf-8-sig"),
    "american": lambda: (
        CALLS.replace("2026-03-14 09", "3/14/26 9")
        .replace("2026-03-02", "3/2/26")
        .replace("2026-03-05 16:30:00", "3/5/2026 4:30 PM")
    ),
    "fenced": lambda: f"```csv\n{CALLS}```\n",
    "workbook": typed_workbook,
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_as_people_save_it_gives_the_clean_result(way):
    assert jobs_in(SAVED[way]()) == jobs_in(CALLS)


def test_a_row_for_each_message_gives_the_job_of_the_same_chat_log():
    logged = chat(("lookup", {"id": 1}), ("refund", {"amount": 5}, "Error: no"), id="c1")
    rows = [
        ["c1", at, m["role"], m["content"], repr(m.get("tool_calls")), m.get("tool_call_id")]
        for at, m in enumerate(logged["messages"])
    ]
    random.Random(1).shuffle(rows)
    header = ["session_id", "seq", "role", "content", "tool_calls", "tool_call_id"]
    [found], [expected] = jobs_in(written([header, *rows])), jobs_in(jsonl(logged))
    assert (found.content, found.job.steps) == (expected.content, expected.job.steps)


@pytest.mark.parametrize(
    "rows",
    [
        'assistant,,get,{"n": 1}\nassistant,,get,{"n": 2}\ntool,one,,\ntool,two,,',
        'tool_call,{"n": 1},get,\ntool_result,one,get,\nToolCall,{"n": 2},get,\ntool,two,,',
        "tool,one,get,{'n': 1}\ntool,two,get,{'n': 2}",
    ],
)
def test_calls_among_messages_are_paired_with_their_results(rows):
    lines = ["user,Hi,Ann,", *rows.splitlines(), "assistant,Done.,Bot,"]
    [record] = jobs_in("id,type,text,name,args\n" + "".join(f"j,{line}\n" for line in lines))
    assert calls_in(record) == [("get", {"n": 1}, "one", False), ("get", {"n": 2}, "two", False)]
    assert (record.content.request, record.content.answer) == ("Hi", "Done.")


@pytest.mark.parametrize(
    "table",
    [
        "job,step,tool\nj,10,c\nj,2,b\nj,1,a",
        "job,turn,step,tool\nj,2,1,c\nj,1,2,b\nj,1,1,a",
        "job,ts,tool\nj,1772445602,c\nj,1772445601,b\nj,1772445601,a",
        "job,date,time,tool\nj,2026-03-02,0:01:00,c\nj,2026-03-01,9:00,a\nj,2026-03-01,23:59,b",
        "job,timestamp,tool\nj,46082.75,c\nj,46082.25,a\nj,46082.5,b",
        "job,order,tool\nj,1003,a\nj,1002,b\nj,1001,c",
        'job,tools_called\nj,"a, b -> c"',
        "trace_id,span_id,start_time,tool\nj,1,2026-03-01,a\nj,2,2026-03-02,b\nj,3,2026-03-03,c",
    ],
)
def test_the_order_of_calls(table):
    assert [record.job.path for record in jobs_in(table)] == [["a", "b", "c"]]


@pytest.mark.parametrize(
    ("column", "well", "badly"),
    [
        ("status", "Success", "TIMED_OUT"),
        ("status_code", "200", "503"),
        ("success", "1", "FALSE"),
        ("error", "NULL", "card declined"),
        ("is_error", "no", "true"),
        ("output", "fine", "Error: no such order"),
    ],
)
def test_a_failed_call_in_the_usual_spellings(column, well, badly):
    [record] = jobs_in(f"job,tool,{column}\nj,a,{well}\nj,b,{badly}\n")
    assert [step.failed for step in record.job.steps] == [False, True]
    assert record.job.status is Status.COMPLETED


def test_a_job_fails_by_its_own_status_or_by_an_error_on_its_last_message():
    [stated] = jobs_in("job,tool,job_status\nj,a,failed\n")
    [ended] = jobs_in("job,role,content,error\nj,user,Hi,\nj,assistant,,overloaded\n")
    assert (stated.job.status, stated.job.steps[0].failed) == (Status.FAILED, False)
    assert (ended.job.status, ended.content.error) == (Status.FAILED, "overloaded")


def test_columns_are_named_where_they_are_not_found():
    table = "Ticket,Op,status,sum,region,arg.note\n7,ship,sent,12,EU,x\n"
    named = {"job": "ticket", "tool": "Op", "status": "-"}
    assert calls_in(*jobs_in(table, **named)) == [("ship", {"note": "x"}, None, False)]
    [listed] = jobs_in(table, **named, arguments="status,sum")
    assert calls_in(listed) == [("ship", {"status": "sent", "sum": 12}, None, False)]


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("id,tool\n1,a\n2,b\n", "none says which job a row belongs to; name it with --column job="),
        ("city,people\nOslo,7\n", "a table with the columns 'city', 'people', and none names a"),
        ("job,role,text,tools\nj,ai,Hi,a\n", "its column 'tools' may hold calls"),
        ("job,role,text\nj,tool,ok\n", "line 2: it is a tool's row, but names no tool"),
        ("job,tool,time\nj,a,03/04/2026\n", "day and month cannot be told apart"),
        ("job\ttool\tamount\nj\ta\t1,234\n", "in `amount`, '1,234' may have a decimal mark"),
        ("job,tool,status\nj,a,odd\n", "in `status`, 'odd' is neither `ok` nor `error`"),
        ("job,tool\nj,a\n,b\n", "line 3: its `job` is empty"),
        ("job,tool,score\nj,a,1\nTotal,,1\n", "line 3: 'Total' has no call, message or time"),
    ],
)
def test_what_cannot_be_read_is_named_with_its_cause(table, said):
    assert said in refusal(table)


def test_a_column_that_is_named_wrongly_is_offered_the_nearest():
    assert "did you mean 'Ticket'" in refusal("Ticket,tool\n1,a\n", job="Tiket")


def test_a_date_far_below_settles_day_and_month():
    rows = "".join(f"j{n},a,03/04/2026\n" for n in range(1500))
    first, *_ = jobs_in(f"job,tool,date\n{rows}last,a,03/31/2026\n")
    assert first.job.started_at == moment(2026, 3, 4)


def test_a_broken_row_costs_its_whole_job_and_no_other():
    records, [skip] = read_bytes(b"job,tool,result\nj,a,ok\nk,a,ok\nj,b,one, two\n")
    assert [record.job.id for record in records] == ["k"]
    assert (skip.where, "job 'j' is skipped whole" in skip.reason) == ("line 4", True)


def test_a_job_above_the_limit_is_refused():
    table = "job,tool\n" + "big,lookup\n" * 500 + "small,lookup\n"
    records, [skip] = read_bytes(table.encode(), limits=Limits(record_bytes=2000))
    assert ([record.job.id for record in records], skip.where) == (["small"], "job 'big'")
    assert "GREENROOM_MAX_RECORD_BYTES" in skip.reason


def test_a_column_of_whole_conversations_is_a_chat_log():
    logged = chat("refund", id="c1")
    table = written([["id", "messages"], ["c1", json.dumps(logged["messages"])]])
    assert jobs_in(table) == jobs_in(jsonl(logged))


def langfuse_csv(records):
    """Each cell is JSON, and is quoted again unless it is text without a comma."""

    def cell(value):
        text = json.dumps("" if value is None else value)
        return text if text[0] == '"' and "," not in text else '"' + text.replace('"', '""') + '"'

    header = list(dict.fromkeys(key for record in records for key in record))
    lines = [",".join(cell(record.get(key)) for key in header) for record in records]
    return "\n".join([",".join(header), *lines, ""]).encode()


def test_langfuse_tables_of_traces_and_observations_give_the_jobs_of_its_json():
    trace = {"id": "t1", "timestamp": "2026-03-01T12:00:00.000Z", "name": "support"}
    trace |= {"sessionId": "s1", "bookmarked": False, "input": "Hi, refund it", "output": "Done."}
    observations = [
        {
            "id": f"o{number}",
            "traceId": "t1",
            "type": "TOOL",
            "name": name,
            "startTime": f"2026-03-01T12:00:0{number}.000Z",
            "level": level,
            "parentObservationId": None,
            "input": {"order": "A-1", "amount": 5},
            "output": 'It says "no"',
        }
        for number, name, level in ((2, "refund", "ERROR"), (1, "lookup", "DEFAULT"))
    ]
    [record], skips = read_bytes(langfuse_csv([trace]), langfuse_csv(observations))
    assert ([record], skips) == read_bytes(jsonl(trace, *observations))
    assert (record.job.path, record.content.request) == (["lookup", "refund"], "Hi, refund it")


def test_a_phoenix_data_frame_is_read_as_spans():
    header = "context.span_id,name,span_kind,parent_id,start_time,status_code,context.trace_id"
    table = (
        f"{header},attributes.tool.name,attributes.input.value\n"
        "a1,refund,TOOL,,2026-03-01 12:00:00+00:00,ERROR,f1,refund,{'amount': 5}\n"
    )
    assert calls_in(*jobs_in(table)) == [("refund", {"amount": 5}, None, True)]


@pytest.mark.parametrize("seed", range(4))
def test_damaged_tables_give_jobs_or_messages(seed):
    chance = random.Random(seed)
    headers = ["role", "content", "tool_calls", "args", "step", "date", "time", "error", "cost"]
    cells = ["", "tool", "ai", "tool_call", "[1]", '[{"type": []}]', "{1: {2}}", "9" * 400, "1,234"]
    cells += ["13/13/26", "25:00", '"', "\0", "[" * 3000, '{"a": "\\ud800"}', "-1e999", "١٢"]
    for _ in range(150):
        rows = rows_of(CALLS)
        for _ in range(chance.randrange(4)):
            rows[0][chance.randrange(1, 11)] = chance.choice(headers)
        for _ in range(chance.randrange(12)):
            chance.choice(rows[1:])[chance.randrange(11)] = chance.choice(cells)
        data = bytearray(written(rows, chance.choice(",;\t")).encode())
        for _ in range(chance.randrange(3)):
            data[chance.randrange(len(data))] = chance.randrange(256)
        records, skips = read_bytes(bytes(data))
        assert records or skips
        assert all(len(one.job.steps) == len(one.content.steps) for one in records)
