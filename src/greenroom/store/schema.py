"""The tables. A change here needs a migration in `migrations/versions`; a test compares them."""

from sqlalchemy import (
    DDL,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    event,
    text,
)

REVISION = "0006"
metadata = MetaData()
Number = BigInteger().with_variant(Integer, "sqlite")  # only INTEGER is SQLite's own row id


def _where_set(name: str, column: str) -> Index:
    return Index(name, column, sqlite_where=text(f"{column} IS NOT NULL"))


def _interned(name: str) -> Table:
    return Table(
        name,
        metadata,
        Column("number", Number, primary_key=True, autoincrement=False),
        Column("digest", Text, nullable=False),
        Column("body", LargeBinary, nullable=False),
        Index(f"{name}_by_digest", "digest", unique=True),
    )


# Shape. `shape` is the whole Job as JSON; the other columns repeat what is searched by.
jobs = Table(
    "jobs",
    metadata,
    Column("number", Number, primary_key=True, autoincrement=False),  # in order of arrival
    Column("id", Text, nullable=False),
    Column("origin", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("started_at", BigInteger),
    Column("received_at", BigInteger, nullable=False),
    Column("signature", Number, nullable=False),
    Column("conversation", Text),
    Column("parent", Text),
    Column("shape", LargeBinary, nullable=False),
    Index("jobs_by_id", "id", unique=True),
    Index("jobs_by_signature", "signature", "status", "started_at"),
    _where_set("jobs_by_conversation", "conversation"),
    _where_set("jobs_by_parent", "parent"),
)

# Content, apart from shape so that it can be withheld or erased. `body` is the Content as JSON.
contents = Table(
    "contents",
    metadata,
    Column("job", Number, primary_key=True, autoincrement=False),
    Column("subject", Text),
    Column("request", Text),
    Column("body", LargeBinary, nullable=False),
    _where_set("contents_by_subject", "subject"),
)

# Content too: each trace's raw spans and log records, so that later ones can complete its job.
traces = Table(
    "traces",
    metadata,
    Column("id", Text, primary_key=True),
    Column("received_at", BigInteger, nullable=False),
    Column("body", LargeBinary, nullable=False),
)

# Content too: every data subject that a trace's spans name, from the moment that they arrive.
trace_subjects = Table(
    "trace_subjects",
    metadata,
    Column("trace", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    Index("trace_subjects_by_subject", "subject"),
)

# Content too: spans that the edge has acknowledged, until they are part of `traces`.
inbox = Table(
    "inbox",
    metadata,
    Column("number", Number, primary_key=True, autoincrement=False),
    Column("trace", Text, nullable=False),
    Column("received_at", BigInteger, nullable=False),
    Column("problem", Text),  # why they could not be made a job
    Column("body", LargeBinary, nullable=False),
)

# Content too: the sum of each numeric argument in each job.
amounts = Table(
    "amounts",
    metadata,
    Column("field", Number, primary_key=True, autoincrement=False),
    Column("job", Number, primary_key=True, autoincrement=False),
    Column("amount", Double, nullable=False),
    Index("amounts_by_job", "job"),
    sqlite_with_rowid=False,
)

fields = _interned("fields")

# Each distinct (agent, set of functions, marks), so that coverage groups by one integer.
signatures = _interned("signatures")

# The jobs that are production traffic, in rows narrow enough to scan by the million.
traffic = Table(
    "traffic",
    metadata,
    Column("job", Number, primary_key=True, autoincrement=False),
    Column("signature", Number, nullable=False),
    Column("started_at", BigInteger),
    Column("ended_at", BigInteger),
    Column("conversation", Number, nullable=False),
    Index("traffic_by_signature", "signature", "started_at", "job"),
    Index("traffic_by_conversation", "conversation"),
)

# What counts as one job by default: a lone job, or the turns of one conversation.
conversations = Table(
    "conversations",
    metadata,
    Column("job", Number, primary_key=True, autoincrement=False),  # its first to arrive
    Column("signature", Number, nullable=False),
    Column("started_at", BigInteger),  # of its latest job: what a window is compared with
    Column("opened_at", BigInteger),
    Column("closed_at", BigInteger),
    Column("size", Integer, nullable=False),
    Column("thread", Text),  # a digest of the agent and the conversation id
    Index("conversations_by_signature", "signature", "started_at", "size", "job"),
    _where_set("conversations_by_thread", "thread"),
)

# The functions that traces offered to a model, each with its latest schema.
offered_functions = Table(
    "offered_functions",
    metadata,
    Column("name", Text, primary_key=True),
    Column("body", LargeBinary, nullable=False),
)

# The traffic's calls of each function, by the name that the traces hold.
call_totals = Table(
    "call_totals",
    metadata,
    Column("name", Text, primary_key=True),
    Column("calls", BigInteger, nullable=False),
    Column("failed", BigInteger, nullable=False),
    Column("jobs", BigInteger, nullable=False),
)

coverage_history = Table(
    "coverage_history",
    metadata,
    Column("number", Number, primary_key=True),
    Column("scope", Text, nullable=False),  # the filters and the unit
    Column("body", LargeBinary, nullable=False),
    Index("coverage_history_by_scope", "scope", "number"),
)

text_rules = Table(
    "text_rules",
    metadata,
    Column("mark", Text, primary_key=True),
    Column("unmatched_from", BigInteger, nullable=False),  # a job's number, downwards
    Column("added_at", BigInteger, nullable=False),
    Column("body", LargeBinary, nullable=False),
)

dismissals = Table(
    "dismissals",
    metadata,
    Column("job", Text, primary_key=True),
    Column("at", BigInteger, nullable=False),
)

# The digests of erased jobs' ids.
erased = Table("erased", metadata, Column("digest", Text, primary_key=True))

# Each saved version of the tool policy. The last is the present one.
policies = Table(
    "policies",
    metadata,
    Column("number", Number, primary_key=True, autoincrement=False),
    Column("saved_at", BigInteger, nullable=False),
    Column("saved_by", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),
)

# Changes that wait, or waited, for a person's approval.
changes = Table(
    "changes",
    metadata,
    Column("number", Number, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),
    Index("changes_by_id", "id", unique=True),
    Index("changes_by_status", "status", "number"),
)

# Under four eyes, one row: what the gate may take each function to be.
approved_catalog = Table(
    "approved_catalog",
    metadata,
    Column("number", Number, primary_key=True, autoincrement=False),  # rises with each change
    Column("body", LargeBinary, nullable=False),
)

comparisons = Table(
    "comparisons",
    metadata,
    Column("number", Number, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("entry", LargeBinary, nullable=False),  # its progress, then its totals
    Column("report", LargeBinary),  # content: what its trials said, redacted; it names no job
    Index("comparisons_by_id", "id", unique=True),
)

nodes = Table(
    "nodes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("pool", Text, nullable=False),
    Column("heard_at", BigInteger, nullable=False),
    Column("has_stopped", Boolean, nullable=False),
    Column("report", LargeBinary, nullable=False),
    Column("listings", LargeBinary, nullable=False),  # for the catalog's pages, never for the gate
)

# Content: a draft that a pool's nodes run, for as long as its test or comparison lives.
loans = Table(
    "loans",
    metadata,
    Column("id", Text, primary_key=True),
    Column("pool", Text, nullable=False),
    Column("secret", Text, nullable=False),
    Column("ends_at", BigInteger, nullable=False),
    Column("spending", LargeBinary, nullable=False),
)

# Apart from its loan, whose row is written at each model call.
lent_terms = Table(
    "lent_terms",
    metadata,
    Column("loan", Text, primary_key=True),
    Column("body", LargeBinary, nullable=False),
)

lent_tasks = Table(
    "lent_tasks",
    metadata,
    Column("loan", Text, primary_key=True),
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("attempt", Integer, nullable=False),
    Column("request", LargeBinary, nullable=False),
    Column("answer", LargeBinary),
)

lent_jobs = Table(
    "lent_jobs",
    metadata,
    Column("job", Text, primary_key=True),
    Column("loan", Text, primary_key=True),
)

releases = Table(
    "releases",
    metadata,
    Column("number", Number, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False),
    Column("entry", LargeBinary, nullable=False),  # its progress, then its verdict
    Column("files", LargeBinary),  # the sealed report, which holds no content and names no job
    Index("releases_by_id", "id", unique=True),
)

backtests = Table(
    "backtests",
    metadata,
    Column("number", Number, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),  # its totals
    Column("policy", LargeBinary, nullable=False),  # the one that was tried
    Index("backtests_by_id", "id", unique=True),
)

# Each job that a backtest found changed, until that job is erased.
backtest_changes = Table(
    "backtest_changes",
    metadata,
    Column("backtest", Number, primary_key=True, autoincrement=False),
    Column("place", Number, primary_key=True, autoincrement=False),
    Column("job", Text, nullable=False),
    Column("rule", Text),
    Column("agent", Text),
    Column("body", LargeBinary, nullable=False),
    Index("backtest_changes_by_job", "job"),
    sqlite_with_rowid=False,
)

# The files that jobs run from, by their digest, so that a job which waits keeps its own.
revisions = Table(
    "revisions",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("saved_at", BigInteger, nullable=False),
    Column("files", LargeBinary, nullable=False),  # each path, and the digest of its text
)

blobs = Table(
    "blobs",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("body", LargeBinary, nullable=False),
)

# Each time that a revision was saved. The last is the head.
saves = Table(
    "saves",
    metadata,
    Column("number", Number, primary_key=True, autoincrement=False),
    Column("revision", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),
)

# Each install and rollback, with its gate's report and what its sources listed. The last runs.
installs = Table(
    "installs",
    metadata,
    Column("number", Number, primary_key=True, autoincrement=False),
    Column("revision", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),
    Column("listings", LargeBinary, nullable=False),
)

# The functions that each Python or MCP source listed when it was last started.
listings = Table(
    "listings",
    metadata,
    Column("source", Text, primary_key=True),
    Column("body", LargeBinary, nullable=False),
)

# Content too: each job that has not ended. `body` is how it began.
runs = Table(
    "runs",
    metadata,
    Column("job", Text, primary_key=True),
    Column("epoch", BigInteger, nullable=False),  # of its lease: every write checks it
    Column("holder", Text),
    Column("due_at", BigInteger),  # when to take it up: its lease's end, or its timer
    Column("signals", BigInteger, nullable=False),  # how many answers it has had
    Column("cancelled", Boolean, nullable=False),
    Column("problem", Text),  # what the process that last held it lacked
    Column("body", LargeBinary, nullable=False),
    Column("pool", Text),  # only its nodes run it; the next two are set only with one
    Column("queued_at", BigInteger),  # its start or answer, until a node takes it
    Column("untold_at", BigInteger),  # the same, until Temporal has been told
    _where_set("runs_by_untold_at", "untold_at"),
    _where_set("runs_by_due_at", "due_at"),
    _where_set("runs_by_holder", "holder"),
)

# Content too: the steps of the jobs in `runs`.
journal = Table(
    "journal",
    metadata,
    Column("job", Text, primary_key=True),
    Column("place", Number, primary_key=True, autoincrement=False),
    Column("body", LargeBinary, nullable=False),
)

# Content too: a call's arguments, a question and its answer.
approvals = Table(
    "approvals",
    metadata,
    Column("id", Text, primary_key=True),
    Column("job", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("wake_at", BigInteger),  # its next step up the ladder, or its deadline
    Column("used", Boolean, nullable=False),
    Column("body", LargeBinary, nullable=False),
    Index("approvals_by_job", "job"),
    Index("approvals_by_status", "status", "created_at"),
    _where_set("approvals_by_wake_at", "wake_at"),
)

# Content too: what each replay is answered from, until it expires, and what was amiss.
recordings = Table(
    "recordings",
    metadata,
    Column("job", Text, primary_key=True),
    Column("expires_at", BigInteger, nullable=False),
    Column("about", LargeBinary, nullable=False),
    Column("body", LargeBinary),
    Index("recordings_by_expires_at", "expires_at"),
)

# Secrets too: each rule's address and signing key.
notification_rules = Table(
    "notification_rules",
    metadata,
    Column("name", Text, primary_key=True),
    Column("held_until", BigInteger),  # by the one sender that may use it, or after a failure
    Column("holder", Text),
    Column("body", LargeBinary, nullable=False),
)

# The outbox. A row that names a job goes when that job is erased.
deliveries = Table(
    "deliveries",
    metadata,
    Column("id", Text, primary_key=True),
    Column("rule", Text, nullable=False),
    Column("job", Text),
    Column("status", Text, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("due_at", BigInteger),  # its next try
    Column("tries", Integer, nullable=False),
    Column("tried_at", BigInteger),
    Column("problem", Text),
    Column("event", LargeBinary, nullable=False),
    Index("deliveries_by_rule", "rule", "status", "due_at"),
    Index("deliveries_by_created_at", "created_at"),
    _where_set("deliveries_by_job", "job"),
)

# Which notification rule has been told of which end of which policy rule.
told_ends = Table(
    "told_ends",
    metadata,
    Column("rule", Text, primary_key=True),
    Column("ends_at", BigInteger, primary_key=True, autoincrement=False),
    Column("told", Text, primary_key=True),
)

# What shadow rules would have said and what happened, counted by the hour.
shadow_calls = Table(
    "shadow_calls",
    metadata,
    Column("rule", Text, primary_key=True),
    Column("form", Text, primary_key=True),  # a digest of what the rule decided at the time
    Column("hour", BigInteger, primary_key=True, autoincrement=False),
    Column("agent", Text, primary_key=True),
    Column("function_class", Text, primary_key=True),
    Column("would_have", Text, primary_key=True),
    Column("happened", Text, primary_key=True),
    Column("calls", BigInteger, nullable=False),
    Column("agreed", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

settings = Table(
    "settings",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

users = Table(
    "users",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("content", Boolean, nullable=False),
    Column("governance", Boolean, nullable=False),
)

teams = Table("teams", metadata, Column("name", Text, primary_key=True))

members = Table(
    "members",
    metadata,
    Column("team", Text, primary_key=True),
    Column("member", Text, primary_key=True),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Text, primary_key=True),
    Column("hash", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("holder", Text),
    Column("label", Text),
    Column("issuer", Text, nullable=False),
    Column("parent", Text),
    Column("created_at", BigInteger, nullable=False),
    Column("expires_at", BigInteger),
    Column("revoked_at", BigInteger),
    Column("counts_as", Text),  # under four eyes, who else may hold it: names, as JSON
    Index("tokens_by_hash", "hash", unique=True),
)

audit = Table(
    "audit",
    metadata,
    Column("number", Number, primary_key=True, autoincrement=False),
    Column("at", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("target", Text),
    Column("previous", Text, nullable=False),
    Column("hash", Text, nullable=False),
    Column("details", Text, nullable=False),
)
for _change in ("UPDATE", "DELETE"):
    _trigger = (
        f"CREATE TRIGGER audit_no_{_change.lower()} BEFORE {_change} ON audit "
        "BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END"
    )
    _ddl = DDL(_trigger).execute_if(dialect="sqlite")  # type: ignore[no-untyped-call]
    event.listen(audit, "after_create", _ddl)  # PostgreSQL's is in postgres/tables.py
