import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replay_archive.markdown import Paragraph, links, parse_blocks, strip_markup
from tests.support.pages import full, page, paragraphs


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<h2>One<br>two</h2><p>a\n  b<br>c</p>d", "## One two\n\na b\nc\n\nd"),
        ("<ul><li>a<ol start=9><li>b<li>c</ol><li><p>d<p>e</ul>", "- a\n  9. b\n  10. c\n- d\n  e"),
        ("<dl><dt>Term<dd><p>Meaning</dl>", "**Term**\n: Meaning"),
        ("<blockquote>a<br>b</blockquote>", "> a\n> b"),
        ('<pre><code class="language-py">a  *b\n\n ```</code></pre>', "````py\na  *b\n\n ```\n````"),
        ("<p>Use <code>a[0](*b)</code>.", "Use `a[0](*b)`."),
        ("<b>bold </b>and <i>slanted</i>, un<b>split</b>, 中<b>文</b>", "**bold** and *slanted*, unsplit, 中文"),
        ("10<sup>6</sup> m<sup>2</sup> H<sub>2</sub>O 1<sup>st</sup>", "10^6 m2 H2O 1st"),
        ('1976<sup><a href="#n">1</a></sup> Oslo<sup>a</sup> 5<sup>[2]</sup>', "1976[1] Oslo^a 5[2]"),
        ("<s>$20</s>$15", "~~$20~~$15"),
        (
            'x<img src=a.png><img src=a.png alt="a.png"><img src=a.png alt="A map">',
            "x ![A map](https://e.test/docs/a.png)",
        ),
        ('<a href="/no"><img src=a.png alt=Norway></a>', "[![Norway]()](https://e.test/no)"),
        ('<a href="/a"><h3>Title</h3><p>Text</p></a>', "### [Title](https://e.test/a)\n\nText"),
        ('<a href="javascript:go()">a</a> <a href="#top">b</a> <a href="page.html#x">c</a>', "a b c"),
        ("a<script>b</script><style>c</style><span hidden>d</span><i style='DISPLAY: none'>e</i>", "a"),
        ("<select><option>a<option selected>b</select>", "b"),
        ("soft&shy;ware&#1;<p>&#8203;</p>", "software"),
        ("<p># a<p>- b<p>1. c<p>| d |<p>&#8203;> e", "\\# a\n\n\\- b\n\n1\\. c\n\n\\| d |\n\n\\> e"),
        ("<p>Wow!<a href=/a>[1]</a>", "Wow\\![\\[1\\]](https://e.test/a)"),
    ],
)
def test_markup(html, markdown):
    assert full(html) == markdown


@pytest.mark.parametrize(
    ("href", "target"),
    [
        ("../a/./b?x=../y#z", "https://e.test/a/b?x=../y#z"),
        ("//o.test/a", "https://o.test/a"),
        ("?p=2", "https://e.test/docs/page.html?p=2"),
        (" /a b\n|c ", "https://e.test/a%20b%7Cc"),
        ("/Dune_(novel)", "https://e.test/Dune_(novel)"),
        ("/a((b))c)", "https://e.test/a%28%28b%29%29c%29"),
        ("/北京", "https://e.test/北京"),
        ("HTTP://o.test", "http://o.test"),
        ("mailto:a@e.test", "mailto:a@e.test"),
    ],
)
def test_links_are_absolute_and_end_where_they_should(href, target):
    assert links(full(f'<a href="{href}">text</a> (after)')) == [("text", target)]


def test_links_follow_the_base_element():
    assert links(full('<base href="/v2/"><a href="a">a</a>')) == [("a", "https://e.test/v2/a")]


def test_a_directory_listing_keeps_its_links():
    listing = "".join(f'<a href="{n}.csv">{n}.csv</a>  12K\n' for n in range(3))
    assert full(f"<pre>{listing}</pre>").split("\n")[2] == "[2.csv](https://e.test/docs/2.csv) 12K"


def test_an_unclosed_heading_does_not_swallow_the_page():
    assert len(parse_blocks(full("<h1>Title" + paragraphs(3)))) == 4


def test_folded_passages_stay():
    assert "Story 11" in full(f'<p>Read on</p><div style="display:none">{paragraphs(12)}</div>')


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*"#-+*`[]()!\\>:~_ a1.", "```", "](", "1. ", "&lt;br>"]), min_size=1, max_size=10))
def test_text_cannot_forge_structure(parts):
    text = "".join(parts) + "x"
    markdown = full(f"<p>{text}</p>")
    assert [type(block) for block in parse_blocks(markdown)] == [Paragraph]
    assert links(markdown) == []
    assert strip_markup(markdown) == " ".join(text.replace("&lt;", "<").split())


def test_metadata_from_meta_tags():
    document = page(
        '<html lang="de-AT"><title> Der\n Titel </title><meta property="og:site_name" content="Blatt">'
        '<meta name=description content=Kurz><meta property="article:published_time" content="2020-03-04T23:30-08:00">x'
    )
    assert (document.title, document.language, document.site_name) == ("Der Titel", "de", "Blatt")
    assert (document.published, document.description) == ("2020-03-04", "Kurz")


def test_metadata_from_json_ld():
    data = '{"datePublished": "2019-11-20", "publisher": {"logo": {"name": "no"}, "name": "Caf\\u00e9"},}'
    document = page(f'<script type="application/ld+json">{data}</script><h1>Heading</h1>')
    assert (document.title, document.published, document.site_name) == ("Heading", "2019-11-20", "Café")


@pytest.mark.parametrize("zero", ["\0", "&#0;"])
@pytest.mark.parametrize(
    "holder", ["<p>a{}b", "<pre>a{}b", "<textarea>a{}b", "<img alt='a{}b'>", "<math><![CDATA[a{}b]]>", "<table>a{}b"]
)
def test_a_zero_byte_is_not_taken_for_the_end_of_a_link(holder, zero):
    assert full(holder.format(zero)).count("]") == holder.count("<img")


@pytest.mark.parametrize(
    ("html", "published"),
    [
        ('<time datetime="2021-05-06">then</time>', "2021-05-06"),
        ("<time>6th May 2021</time>", "2021-05-06"),
        ("<p>发布时间：2021年5月6日", "2021-05-06"),
        ("<p>Posted on May 6, 2021", "2021-05-06"),
        ("<time>05/06/2021</time>", None),
        ("<time>2021-02-30</time>", None),
        ("<time>2021-05-06</time>" * 9, None),
    ],
)
def test_publication_date(html, published):
    assert page(html).published == published


@pytest.mark.parametrize(
    ("declared", "text", "language"),
    [
        ("en", "北京大学成立于1898年，初名京师大学堂。", "zh"),
        ("", "東京は日本の首都であり、とても大きな都市です。", "ja"),
        ("uk", "Київ є столицею України.", "uk"),
        ("", paragraphs(1), "en"),
        ("en", "Der Hafen ist nicht mit dem Auto zu erreichen, und die Fähre wird auch von den Gästen genutzt", "de"),
        ("en", paragraphs(1) + "北京", "en"),
        ("", "12345", None),
    ],
)
def test_language(declared, text, language):
    assert page(f'<html lang="{declared}">{text}').language == language
