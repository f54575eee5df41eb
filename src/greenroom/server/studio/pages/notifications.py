"""Notification rules, and their deliveries."""

from starlette.responses import Response

from greenroom.app.notifications import deliveries, rules
from greenroom.app.operation import Nothing
from greenroom.core.access import ADMINISTER
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import count
from greenroom.reports.notification_bodies import MEANINGS
from greenroom.server.studio.visit import Pages, Visit

_HERE = "/studio/notifications"

pages = Pages()


@pages.get(_HERE, ADMINISTER)
def notifications(visit: Visit) -> Response:
    return _page(visit)


def _page(visit: Visit, problem: GreenroomError | None = None) -> Response:
    query = visit.query_as(deliveries.DeliveryQuery, limit=25)
    return visit.page(
        "studio/notifications/page.html",
        problem,
        listed=visit.call(rules.list_notification_rules, Nothing()),
        sent=visit.call(deliveries.list_deliveries, query),
        query=query,
        meanings=MEANINGS,
    )


@pages.post(_HERE, ADMINISTER)
def add(visit: Visit) -> Response:
    """The reply itself shows the secret: a redirect would have to carry it."""
    try:
        request = visit.form_as(rules.NewRule)
        if not request.events:
            raise GreenroomError.of("bad-event", "no event is chosen", "tick at least one")
        added = visit.call(rules.add_notification_rule, request)
    except GreenroomError as error:
        return _page(visit, error)
    return visit.page("studio/notifications/added.html", added=added)


@pages.post(f"{_HERE}/remove", ADMINISTER)
def remove(visit: Visit) -> Response:
    removed = visit.call(rules.remove_notification_rule, visit.form_as(rules.RuleName))
    return visit.redirect(_HERE, done=f"Removed {removed.name}.")


@pages.post(f"{_HERE}/test", ADMINISTER)
def try_out(visit: Visit) -> Response:
    sent = visit.call(deliveries.send_a_test, visit.form_as(rules.RuleName))
    if sent.problem:
        message = f"the test of {sent.rule} was not delivered: {sent.problem}"
        return _page(visit, GreenroomError.of("not-delivered", message))
    return visit.redirect(_HERE, done=f"The test of {sent.rule} was delivered.")


@pages.post(f"{_HERE}/retry", ADMINISTER)
def retry(visit: Visit) -> Response:
    queued = visit.call(deliveries.retry_deliveries, visit.form_as(deliveries.Retry)).queued
    return visit.redirect(_HERE, done=f"Queued {count(queued, 'delivery', 'deliveries')} again.")


@pages.post(f"{_HERE}/studio", ADMINISTER)
def set_address(visit: Visit) -> Response:
    try:
        saved = visit.call(rules.set_studio_address, visit.form_as(rules.StudioAddress))
    except GreenroomError as error:
        return _page(visit, error)
    said = f"link to {saved.url}/studio" if saved.url else "have no links"
    return visit.redirect(_HERE, done=f"Notifications now {said}.")
