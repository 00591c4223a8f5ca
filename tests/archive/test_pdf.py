import pytest

from replay_archive import page_limits
from replay_archive.errors import LimitError, UnreadableError
from replay_archive.extract import extract


def pdf(lines, *, pages=1, trailer=""):
    content = "BT /F 10 Tf 14 TL 40 700 Td " + " ".join(f"({line}) '" for line in lines) + " ET"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{'3 0 R ' * pages}] /Count {pages} >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources << /Font << /F 5 0 R >> >> >>",
        f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        "<< /Title (Harbour report) /CreationDate (D:20200304120000Z) >>",
    ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R /Info 6 0 R {trailer} >>\n%%EOF".encode()


def read(body):
    return extract(body, "application/octet-stream", "https://e.test/download")


def test_paragraphs_are_joined_and_rows_are_not():
    lines = [
        "The harbour was dredged again and the fer-",
        "ries returned to the timetable that they",
        "once had.",
        "Oslo 12",
        "Bergen 9",
    ]
    document = read(pdf(lines))
    assert document.main == (
        "The harbour was dredged again and the ferries returned to the timetable that they once had.\nOslo 12\nBergen 9"
    )
    assert (document.title, document.published, document.language) == ("Harbour report", "2020-03-04", "en")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (pdf([]), "scan"),
        (pdf(["text"])[:60], "damaged"),
        (
            pdf(["text"], trailer=f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -1 /O ({'o' * 32}) /U ({'u' * 32}) >>"),
            "password",
        ),
    ],
    ids=["scan", "cut short", "encrypted"],
)
def test_unreadable(body, reason):
    with pytest.raises(UnreadableError, match=reason):
        read(body)


def test_too_many_pages():
    with pytest.raises(LimitError, match="PDF pages"):
        read(pdf(["text"], pages=page_limits.PDF_PAGES + 1))
