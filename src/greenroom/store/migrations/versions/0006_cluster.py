"""Release evidence, nodes and the work that is lent to them."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    _releases()
    _nodes()
    _loans()
    _pools()


def _pools() -> None:
    op.add_column("runs", sa.Column("pool", sa.Text()))
    op.add_column("runs", sa.Column("queued_at", sa.BigInteger()))
    op.add_column("runs", sa.Column("untold_at", sa.BigInteger()))
    is_set = sa.text("untold_at IS NOT NULL")
    op.create_index("runs_by_untold_at", "runs", ["untold_at"], sqlite_where=is_set)


def _releases() -> None:
    number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "releases",
        sa.Column("number", number, primary_key=True, autoincrement=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("entry", sa.LargeBinary(), nullable=False),
        sa.Column("files", sa.LargeBinary()),
    )
    op.create_index("releases_by_id", "releases", ["id"], unique=True)


def _nodes() -> None:
    op.create_table(
        "nodes",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("pool", sa.Text(), nullable=False),
        sa.Column("heard_at", sa.BigInteger(), nullable=False),
        sa.Column("has_stopped", sa.Boolean(), nullable=False),
        sa.Column("report", sa.LargeBinary(), nullable=False),
        sa.Column("listings", sa.LargeBinary(), nullable=False),
    )


def _loans() -> None:
    op.create_table(
        "loans",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("pool", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("ends_at", sa.BigInteger(), nullable=False),
        sa.Column("spending", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "lent_terms",
        sa.Column("loan", sa.Text(), primary_key=True),
        sa.Column("body", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "lent_tasks",
        sa.Column("loan", sa.Text(), primary_key=True),
        sa.Column("number", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("request", sa.LargeBinary(), nullable=False),
        sa.Column("answer", sa.LargeBinary()),
    )
    op.create_table(
        "lent_jobs",
        sa.Column("job", sa.Text(), primary_key=True),
        sa.Column("loan", sa.Text(), primary_key=True),
    )
