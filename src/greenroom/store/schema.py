"""The tables. A change here needs a migration in `migrations/versions`; a test compares them."""

from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

REVISION = "0001"
metadata = MetaData()
Number = BigInteger().with_variant(Integer, "sqlite")  # only INTEGER is SQLite's own row id

# Shape. `shape` is the whole Job as JSON; the other columns repeat what is searched by.
jobs = Table(
    "jobs",
    metadata,
    Column("number", Number, primary_key=True, autoincrement=False),  # in order of arrival
    Column("id", Text, nullable=False),
    Column("agent", Text),
    Column("origin", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("started_at", BigInteger),
    Column("signature", Number, nullable=False),
    Column("shape", LargeBinary, nullable=False),
    Index("jobs_by_id", "id", unique=True),
)

# Content, apart from shape so that it can be withheld or erased. `body` is the Content as JSON.
contents = Table(
    "contents",
    metadata,
    Column("job", Number, primary_key=True, autoincrement=False),
    Column("subject", Text),
    Column("request", Text),
    Column("body", LargeBinary, nullable=False),
    Index("contents_by_subject", "subject", sqlite_where=text("subject IS NOT NULL")),
)

# Content too: each trace's raw spans and log records, so that later ones can complete its job.
traces = Table(
    "traces",
    metadata,
    Column("id", Text, primary_key=True),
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

fields = Table(
    "fields",
    metadata,
    Column("number", Number, primary_key=True, autoincrement=False),
    Column("digest", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),
    Index("fields_by_digest", "digest", unique=True),
)

# Each distinct (agent, set of functions, marks), so that coverage groups by one integer.
signatures = Table(
    "signatures",
    metadata,
    Column("number", Number, primary_key=True, autoincrement=False),
    Column("digest", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),
    Index("signatures_by_digest", "digest", unique=True),
)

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
    Index("conversations_by_thread", "thread", sqlite_where=text("thread IS NOT NULL")),
)

# The functions that traces offered to a model, each with its latest schema.
offered_functions = Table(
    "offered_functions",
    metadata,
    Column("name", Text, primary_key=True),
    Column("body", LargeBinary, nullable=False),
)

coverage_history = Table(
    "coverage_history",
    metadata,
    Column("number", Number, primary_key=True),
    Column("scope", Text, nullable=False),  # the filters and the unit
    Column("body", LargeBinary, nullable=False),
    Index("coverage_history_by_scope", "scope", "number"),
)
