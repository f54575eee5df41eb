"""The tool policy's versions, and backtests."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"
Number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "policies",
        sa.Column("number", Number, primary_key=True, autoincrement=False),
        sa.Column("saved_at", sa.BigInteger(), nullable=False),
        sa.Column("saved_by", sa.Text(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "backtests",
        sa.Column("number", Number, primary_key=True, autoincrement=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.Column("policy", sa.LargeBinary(), nullable=False),
    )
    op.create_index("backtests_by_id", "backtests", ["id"], unique=True)
    op.create_table(
        "backtest_changes",
        sa.Column("backtest", Number, primary_key=True, autoincrement=False),
        sa.Column("place", Number, primary_key=True, autoincrement=False),
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("rule", sa.Text()),
        sa.Column("agent", sa.Text()),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("backtest_changes_by_job", "backtest_changes", ["job"])
