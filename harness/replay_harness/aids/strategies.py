"""Strategies are prompts named `strategy_NAME`. `auto` chooses between the built-in two from the query alone."""

import re
from collections.abc import Mapping

PREFIX = "strategy_"
BUILT_IN = ("enumerate", "explore", "auto")
_ONE_LIST_ROWS = 100  # an answer larger than this seldom sits in one list
_QUERY_CHARS = 10_000
_NUMBERS = {
    **dict(zip(["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], range(2, 11), strict=True)),
    **dict(zip("二三四五六七八九十", range(2, 11), strict=True)),
    "twenty": 20,
    "fifty": 50,
    "二十": 20,
    "三十": 30,
    "五十": 50,
    "百": 100,
    "一百": 100,
}
_COUNT = rf"([0-9]{{1,6}}(?![0-9])|{'|'.join(sorted(_NUMBERS, key=len, reverse=True))})"
_STATED_SIZE = re.compile(rf"(?:(?<![a-z])(?:top|first|all)[ -]?|(?<![目当之以此])前){_COUNT}(?![a-z年])|{_COUNT}强")
_YEAR = r"(?<![0-9])((?:19|20)[0-9]{2})(?![0-9])"
_YEARS = re.compile(rf"{_YEAR}[^。\n]{{0,12}}?(?:[-–—~至到]|\b(?:to|and|through|until)\b)[^。\n]{{0,14}}?{_YEAR}")
_OPEN_ENDED = re.compile(r"\b(?:as many|any other|examples of|whatever|wherever)\b|尽可能|尽量多|越多越好|各地|各类")
_ONE_LIST = re.compile(
    r"\b(?:rankings?|ranked|winners|members|directory|roster|official list|each of these)\b"
    r"|名单|名录|排名|排行|榜|获奖|得主|历任|历届|成员"
)
_CLOSED_SET = re.compile(r"\b(?:all|every|list of)\b|所有|全部|哪些")


def strategy_names(prompts: Mapping[str, str]) -> list[str]:
    return [*(name.removeprefix(PREFIX) for name in prompts if name.startswith(PREFIX)), "auto"]


def choose_strategy(query: str) -> str:
    """Enumerates where one list is likely to hold the whole answer."""
    text = query[:_QUERY_CHARS].lower()
    stated, span = _STATED_SIZE.search(text), _YEARS.search(text)
    count = stated[1] or stated[2] if stated else "1"
    years = abs(int(span[2]) - int(span[1])) + 1 if span else 1
    if (_NUMBERS.get(count) or int(count)) * years > _ONE_LIST_ROWS or _OPEN_ENDED.search(text):
        return "explore"
    # "All" of something over several years is mostly scattered over those years' news.
    has_list = stated or _ONE_LIST.search(text) or (years == 1 and _CLOSED_SET.search(text))
    return "enumerate" if has_list else "explore"
