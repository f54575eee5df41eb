"""Saved and installed revisions, comparisons, change requests and notifications."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    _four_eyes()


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
