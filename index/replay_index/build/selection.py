"""Of the captures of one URL and its other spellings, decide which are kept and which are searched."""

from urllib.parse import quote

from replay_archive import urls
from replay_archive.captures import Origin
from replay_index.build.staging import Staged
from replay_index.lookup import best_capture, is_page


def select(group: list[Staged]) -> list[Staged]:
    """The distinct captures, with one marked as searched for each page."""
    distinct = _tell_documents_apart(list({staged.capture: staged for staged in group}.values()))
    pages: dict[str, list[Staged]] = {}
    for staged in distinct:
        pages.setdefault(urls.normal_form(staged.capture.url) if len(distinct) > 1 else "", []).append(staged)
    best = {best_capture(staged.capture for staged in same) for same in pages.values()}
    return [
        staged._replace(capture=staged.capture._replace(searched=1))
        if staged.capture in best and is_page(staged.capture)
        else staged
        for staged in distinct
    ]


def _tell_documents_apart(group: list[Staged]) -> list[Staged]:
    """Corpora give one URL to several passages. None is an older version of another, so each gets a fragment."""
    if len(group) == 1:
        return group
    taken: set[tuple[str, str | None]] = set()
    renamed = []
    for staged in group:
        capture = staged.capture
        url = capture.url
        if capture.origin == Origin.CORPUS:
            mark, number = quote(capture.docid or capture.digest[-12:], safe=""), 0
            while (urls.normal_form(url), capture.captured_at) in taken:
                number += 1
                suffix = mark if number == 1 else f"{mark}-{capture.digest[-12:]}-{number}"
                url = f"{capture.url}{'-' if '#' in capture.url else '#'}{suffix}"
            taken.add((urls.normal_form(url), capture.captured_at))
        renamed.append(staged._replace(capture=capture._replace(url=url, key=urls.loose_key(url))))
    return renamed
