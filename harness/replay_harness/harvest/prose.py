"""Where a URL ends in running text, in English and in Chinese."""

import re

_CHAR = r"""[^\s<>()\[\]{}"`|\\，。；：、！？（）【】《》〈〉「」『』“”‘’…\u200b\ufeff]"""
_HOST = r"(?:[\w.~%:!$+=-]{1,300}@)?(?:\[[\da-f:.]{2,45}\]|[a-z\d-]++(?:\.[a-z\d_-]++)++|[\w-]++(?:\.[\w-]++)*+)"
_REST = rf"(?:(?![,;]https?://){_CHAR}|\({_CHAR}*+\)|\[{_CHAR}*+\](?==))*+"
_URL = re.compile(
    r"""\]\( ?(?P<linked>https?://(?:[^\s()<>]|\([^\s()]*+\))++)(?=\)| ["'])"""
    r"""|[<"](?P<enclosed>https?://[^\s<>"]++)[>"]"""
    rf"|(?P<running>(?:https?://|(?<![a-z\d@./-])(?=www\.[a-z\d-]++\.[a-z])){_HOST}(?::\d{{1,5}})?(?:[/?#]{_REST})?)",
    re.I,
)
_MARKDOWN_ESCAPE = re.compile(r"\\(?=[_()*#&~./-])")
# Chinese has no spaces, and paths may hold Chinese, so only a file's ending shows that the sentence goes on.
_SENTENCE_GOES_ON = re.compile(r"(\.(?:s?html?|php|aspx?|jsp|pdf))[\u4e00-\u9fff].*", re.I)
_ENDS_SENTENCE = ".,;:!?'*~"


def urls_in_prose(text: str) -> list[str]:
    text = _MARKDOWN_ESCAPE.sub("", text).replace("&amp;", "&")
    return [match["linked"] or match["enclosed"] or _trimmed(match["running"]) for match in _URL.finditer(text)]


def _trimmed(url: str) -> str:
    url = _SENTENCE_GOES_ON.sub(r"\1", url).rstrip(_ENDS_SENTENCE)
    return f"https://{url}" if url[:4].lower() == "www." else url
