"""What the owner of a loan does: lend the files of a test, exchange tasks for answers, end it."""

import secrets
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from sqlalchemy import Connection

from greenroom.app.context import Context
from greenroom.app.lending import lending, workflows
from greenroom.app.lending.lending import Receipt
from greenroom.app.lending.terms import Answer, ForTests, LentVersion, Task, Terms
from greenroom.app.nodes.listing import lack_of_nodes
from greenroom.app.operation import Count, Name, Nothing, Request, operation
from greenroom.app.plugins.versions import opened_files
from greenroom.app.testing.budget import Spending
from greenroom.core.access import ADMINISTER, OPERATE
from greenroom.core.codec import encoded
from greenroom.core.errors import NotFoundError, UnavailableError
from greenroom.store import loans

_DROPPED = "its workflow ended with no answer; the log of the pool's nodes may say why"
_decode_answer = msgspec.json.Decoder(Answer).decode


class TestLoan(Request):
    pool: Name
    version: LentVersion
    purpose: ForTests
    budget: Annotated[float, Meta(ge=0)] | None = None


class Held(Request):
    receipt: Receipt


class Exchange(Held):
    """Sending it twice does no harm."""

    new: dict[Count, Task] = {}  # by numbers of the owner's choosing
    taken: list[Count] = []  # the answers that have arrived, and may go
    check: list[Count] = []  # tasks that have waited long


class News(Struct):
    answers: dict[int, Answer]
    spending: Spending
    trouble: str | None  # Temporal is away, or the pool has no node; send the new tasks again


@operation("loan.open", ADMINISTER)
def open_loan(context: Context, request: TestLoan) -> Receipt:
    """Lend a plugin's files, which are code, to a pool's nodes for a live test. They are no
    revision, and are deleted a minute after the last exchange."""
    version = request.version
    plugin = opened_files(context, version.files, version.label).folder.load()
    terms = Terms(request.purpose, [version], request.purpose.way.tools)
    return lending.lend(context, request.pool, terms, request.budget, plugin.kept_jobs)


@operation("loan.exchange", OPERATE)
def exchange_with_nodes(context: Context, request: Exchange) -> News:
    """Hand the nodes new tasks, get their answers, and renew the loan."""
    store, loan = context.store(), request.receipt.loan
    with store.reading() as connection:
        standing = _standing(context, connection, request.receipt)
    is_due = standing.ends_at - context.now() < lending.LIFE * 3 // 4
    if request.new or request.taken or is_due:
        with store.writing() as connection:
            _standing(context, connection, request.receipt)
            loans.renew(connection, loan, context.now() + lending.LIFE)
            loans.remove_tasks(connection, loan, request.taken)
            loans.add_tasks(connection, loan, {n: encoded(t)[1] for n, t in request.new.items()})
    trouble: object = lack_of_nodes(context, standing.pool)
    try:
        workflows.start(context, standing.pool, loan, request.new)
        # Before the answers are read, as a workflow that has ended has written its own by then.
        ended = workflows.ended(loan, request.check)
    except UnavailableError as error:  # the tasks that nodes have go on
        trouble, ended = error, []
    answers = dict.fromkeys(ended, Answer(problem=("lost", _DROPPED)))
    with store.reading() as connection:
        spending = _standing(context, connection, request.receipt).spending
        answers |= {n: _decode_answer(one) for n, one in loans.answers_of(connection, loan).items()}
    return News(
        answers, msgspec.json.decode(spending, type=Spending), str(trouble) if trouble else None
    )


@operation("loan.end", OPERATE)
def end_loan(context: Context, request: Held) -> Nothing:
    """Delete the lent files, with their tasks and answers. The nodes stop, and forget them."""
    store = context.store()
    with store.writing() as connection:
        _standing(context, connection, request.receipt)
        loans.remove_loans(connection, [request.receipt.loan])
        context.audit(connection, "loan.end", request.receipt.loan)
    store.empty_log()
    return Nothing()


def _standing(context: Context, connection: Connection, receipt: Receipt) -> loans.Standing:
    found = loans.standing_of(connection, receipt.loan, context.now())
    if found is None or not secrets.compare_digest(found.secret.encode(), receipt.secret.encode()):
        message = "the loan to the nodes has ended: it was not renewed, or a job in it was erased"
        raise NotFoundError.of("no-loan", message, "run it again")
    return found
