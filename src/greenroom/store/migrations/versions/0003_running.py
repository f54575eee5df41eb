"""Jobs that run here: revisions, listings, the journal and approvals."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"
Number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _index_where_set(table: str, column: str) -> None:
    where = sa.text(f"{column} IS NOT NULL")
    op.create_index(f"{table}_by_{column}", table, [column], sqlite_where=where)


def upgrade() -> None:
    op.create_table(
        "revisions",
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("saved_at", sa.BigInteger(), nullable=False),
        sa.Column("files", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "blobs",
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("body", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "listings",
        sa.Column("source", sa.Text(), primary_key=True),
        sa.Column("body", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "runs",
        sa.Column("job", sa.Text(), primary_key=True),
        sa.Column("epoch", sa.BigInteger(), nullable=False),
        sa.Column("holder", sa.Text()),
        sa.Column("due_at", sa.BigInteger()),
        sa.Column("signals", sa.BigInteger(), nullable=False),
        sa.Column("cancelled", sa.Boolean(), nullable=False),
        sa.Column("problem", sa.Text()),
        sa.Column("body", sa.LargeBinary(), nullable=False),
    )
    _index_where_set("runs", "due_at")
    _index_where_set("runs", "holder")
    op.create_table(
        "journal",
        sa.Column("job", sa.Text(), primary_key=True),
        sa.Column("place", Number, primary_key=True, autoincrement=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "approvals",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("wake_at", sa.BigInteger()),
        sa.Column("used", sa.Boolean(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
    )
    op.create_index("approvals_by_job", "approvals", ["job"])
    op.create_index("approvals_by_status", "approvals", ["status", "created_at"])
    _index_where_set("approvals", "wake_at")
