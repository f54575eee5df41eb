"""Release evidence, nodes and the work that is lent to them."""

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    pass
