"""Answers for any site, as that site did when it was captured. Behind the proxy, this stands in for the web."""

import string
from urllib.parse import quote

from starlette.responses import Response

from replay.server.call import Call, HttpError, text_reply
from replay_archive import urls
from replay_index.results import PageMiss

_BODILESS = (204, 205, 304)


def answer_as_site(scheme: str, call: Call) -> Response:
    url = f"{scheme}://{call.headers.get('host', '')}{call.target}"
    if call.method not in ("GET", "HEAD"):
        step = "If this is your model's endpoint, let it through with `replay exec --allow`, or with NO_PROXY."
        raise HttpError(404, f"replay: a {call.method} to {url.partition('?')[0]} was never captured. {step}")
    try:
        raw = call.visit.raw(url, follow_redirects=False)
        # Asked under another spelling, a capture may redirect to the very URL that the client already has.
        if raw.location and urls.is_web(raw.location) and urls.normal_form(raw.location) == urls.normal_form(url):
            raw = call.visit.raw(url)
    except PageMiss as miss:
        response = text_reply(f"replay: {miss}\n", 404)
        response.headers["X-Replay-Outcome"] = miss.outcome
        return response
    headers = {"Content-Type": raw.content_type, "Location": quote(raw.location or "", safe=string.punctuation)}
    status = raw.status if 200 <= raw.status < 600 else 502
    body = b"" if status in _BODILESS else raw.body
    return Response(body, status, {name: value for name, value in headers.items() if value})
