"""Saved and installed revisions, comparisons, change requests and notifications."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    _revisions()
    _notifications()
    _shadow_calls()
    _four_eyes()
    _comparisons()


def _revisions() -> None:
    number = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    for table, bodies in (("saves", ["body"]), ("installs", ["body", "listings"])):
        op.create_table(
            table,
            sa.Column("number", number, primary_key=True, autoincrement=False),
            sa.Column("revision", sa.Text(), nullable=False),
            *(sa.Column(name, sa.LargeBinary(), nullable=False) for name in bodies),
        )


def _comparisons() -> None:
    number = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        "comparisons",
        sa.Column("number", number, primary_key=True, autoincrement=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("entry", sa.LargeBinary(), nullable=False),
        sa.Column("report", sa.LargeBinary()),
    )
    op.create_index("comparisons_by_id", "comparisons", ["id"], unique=True)


def _four_eyes() -> None:
    number = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        "changes",
        sa.Column("number", number, primary_key=True, autoincrement=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
    )
    op.create_index("changes_by_id", "changes", ["id"], unique=True)
    op.create_index("changes_by_status", "changes", ["status", "number"])
    op.create_table(
        "approved_catalog",
        sa.Column("number", number, primary_key=True, autoincrement=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
    )
    op.add_column("tokens", sa.Column("counts_as", sa.Text()))


def _notifications() -> None:
    op.create_table(
        "notification_rules",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("held_until", sa.BigInteger()),
        sa.Column("holder", sa.Text()),
        sa.Column("body", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "deliveries",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("rule", sa.Text(), nullable=False),
        sa.Column("job", sa.Text()),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("due_at", sa.BigInteger()),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("tried_at", sa.BigInteger()),
        sa.Column("problem", sa.Text()),
        sa.Column("event", sa.LargeBinary(), nullable=False),
    )
    op.create_index("deliveries_by_rule", "deliveries", ["rule", "status", "due_at"])
    op.create_index("deliveries_by_created_at", "deliveries", ["created_at"])
    names_a_job = sa.text("job IS NOT NULL")
    op.create_index("deliveries_by_job", "deliveries", ["job"], sqlite_where=names_a_job)
    op.create_table(
        "told_ends",
        sa.Column("rule", sa.Text(), primary_key=True),
        sa.Column("ends_at", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("told", sa.Text(), primary_key=True),
    )


def _shadow_calls() -> None:
    op.create_table(
        "shadow_calls",
        sa.Column("rule", sa.Text(), primary_key=True),
        sa.Column("form", sa.Text(), primary_key=True),
        sa.Column("hour", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("agent", sa.Text(), primary_key=True),
        sa.Column("function_class", sa.Text(), primary_key=True),
        sa.Column("would_have", sa.Text(), primary_key=True),
        sa.Column("happened", sa.Text(), primary_key=True),
        sa.Column("calls", sa.BigInteger(), nullable=False),
        sa.Column("agreed", sa.BigInteger(), nullable=False),
        sqlite_with_rowid=False,
    )
