"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None
Number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "amounts",
        sa.Column("field", Number, autoincrement=False, nullable=False),
        sa.Column("job", Number, autoincrement=False, nullable=False),
        sa.Column("amount", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("field", "job"),
        sqlite_with_rowid=False,
    )
    op.create_index("amounts_by_job", "amounts", ["job"])
    op.create_table(
        "audit",
        sa.Column("number", Number, autoincrement=False, nullable=False),
        sa.Column("at", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("target", sa.Text()),
        sa.Column("previous", sa.Text(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("details", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_table(
        "call_totals",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("calls", sa.BigInteger(), nullable=False),
        sa.Column("failed", sa.BigInteger(), nullable=False),
        sa.Column("jobs", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "contents",
        sa.Column("job", Number, autoincrement=False, nullable=False),
        sa.Column("subject", sa.Text()),
        sa.Column("request", sa.Text()),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("job"),
    )
    op.create_index(
        "contents_by_subject", "contents", ["subject"], sqlite_where=sa.text("subject IS NOT NULL")
    )
    op.create_table(
        "conversations",
        sa.Column("job", Number, autoincrement=False, nullable=False),
        sa.Column("signature", Number, nullable=False),
        sa.Column("started_at", sa.BigInteger()),
        sa.Column("opened_at", sa.BigInteger()),
        sa.Column("closed_at", sa.BigInteger()),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("thread", sa.Text()),
        sa.PrimaryKeyConstraint("job"),
    )
    op.create_index(
        "conversations_by_signature", "conversations", ["signature", "started_at", "size", "job"]
    )
    op.create_index(
        "conversations_by_thread",
        "conversations",
        ["thread"],
        sqlite_where=sa.text("thread IS NOT NULL"),
    )
    op.create_table(
        "coverage_history",
        sa.Column("number", Number, nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("coverage_history_by_scope", "coverage_history", ["scope", "number"])
    op.create_table(
        "dismissals",
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("job"),
    )
    op.create_table(
        "erased", sa.Column("digest", sa.Text(), nullable=False), sa.PrimaryKeyConstraint("digest")
    )
    op.create_table(
        "fields",
        sa.Column("number", Number, autoincrement=False, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("fields_by_digest", "fields", ["digest"], unique=True)
    op.create_table(
        "inbox",
        sa.Column("number", Number, autoincrement=False, nullable=False),
        sa.Column("trace", sa.Text(), nullable=False),
        sa.Column("received_at", sa.BigInteger(), nullable=False),
        sa.Column("problem", sa.Text()),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_table(
        "jobs",
        sa.Column("number", Number, autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("started_at", sa.BigInteger()),
        sa.Column("received_at", sa.BigInteger(), nullable=False),
        sa.Column("signature", Number, nullable=False),
        sa.Column("conversation", sa.Text()),
        sa.Column("parent", sa.Text()),
        sa.Column("shape", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index(
        "jobs_by_conversation",
        "jobs",
        ["conversation"],
        sqlite_where=sa.text("conversation IS NOT NULL"),
    )
    op.create_index("jobs_by_id", "jobs", ["id"], unique=True)
    op.create_index(
        "jobs_by_parent", "jobs", ["parent"], sqlite_where=sa.text("parent IS NOT NULL")
    )
    op.create_index("jobs_by_signature", "jobs", ["signature", "status", "started_at"])
    op.create_table(
        "members",
        sa.Column("team", sa.Text(), nullable=False),
        sa.Column("member", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("team", "member"),
    )
    op.create_table(
        "offered_functions",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "settings",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "signatures",
        sa.Column("number", Number, autoincrement=False, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("signatures_by_digest", "signatures", ["digest"], unique=True)
    op.create_table(
        "teams", sa.Column("name", sa.Text(), nullable=False), sa.PrimaryKeyConstraint("name")
    )
    op.create_table(
        "text_rules",
        sa.Column("mark", sa.Text(), nullable=False),
        sa.Column("unmatched_from", sa.BigInteger(), nullable=False),
        sa.Column("added_at", sa.BigInteger(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("mark"),
    )
    op.create_table(
        "tokens",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("holder", sa.Text()),
        sa.Column("label", sa.Text()),
        sa.Column("issuer", sa.Text(), nullable=False),
        sa.Column("parent", sa.Text()),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("expires_at", sa.BigInteger()),
        sa.Column("revoked_at", sa.BigInteger()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("tokens_by_hash", "tokens", ["hash"], unique=True)
    op.create_table(
        "trace_subjects",
        sa.Column("trace", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("trace", "subject"),
    )
    op.create_index("trace_subjects_by_subject", "trace_subjects", ["subject"])
    op.create_table(
        "traces",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("received_at", sa.BigInteger(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "traffic",
        sa.Column("job", Number, autoincrement=False, nullable=False),
        sa.Column("signature", Number, nullable=False),
        sa.Column("started_at", sa.BigInteger()),
        sa.Column("ended_at", sa.BigInteger()),
        sa.Column("conversation", Number, nullable=False),
        sa.PrimaryKeyConstraint("job"),
    )
    op.create_index("traffic_by_conversation", "traffic", ["conversation"])
    op.create_index("traffic_by_signature", "traffic", ["signature", "started_at", "job"])
    op.create_table(
        "users",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("content", sa.Boolean(), nullable=False),
        sa.Column("governance", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    if op.get_bind().dialect.name != "sqlite":  # PostgreSQL's trigger is in postgres/tables.py
        return
    for change in ("UPDATE", "DELETE"):
        op.execute(
            f"CREATE TRIGGER audit_no_{change.lower()} BEFORE {change} ON audit "
            "BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END"
        )
