"""Jobs, their content and raw spans, and what coverage reads."""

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
        "fields",
        sa.Column("number", Number, autoincrement=False, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("fields_by_digest", "fields", ["digest"], unique=True)
    op.create_table(
        "jobs",
        sa.Column("number", Number, autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text()),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("started_at", sa.BigInteger()),
        sa.Column("signature", Number, nullable=False),
        sa.Column("shape", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("jobs_by_id", "jobs", ["id"], unique=True)
    op.create_table(
        "offered_functions",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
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
        "traces",
        sa.Column("id", sa.Text(), nullable=False),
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
