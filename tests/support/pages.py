"""Small pages for the tests of extraction."""

from replay_archive.extract import extract

URL = "https://e.test/docs/page.html"
SENTENCE = "The harbour was dredged again that spring, and the ferries returned to their old timetable."


def page(html, url=URL):
    return extract(html.encode(), "text/html; charset=utf-8", url)


def full(html):
    return page(html).full


def paragraphs(count, word="Story"):
    return "".join(f"<p>{word} {number}. {SENTENCE}</p>" for number in range(count))


def link_list(count, word="Link"):
    return "<ul>" + "".join(f'<li><a href="/{word}/{n}">{word} number {n}</a></li>' for n in range(count)) + "</ul>"
