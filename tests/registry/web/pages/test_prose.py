import html
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from registry.web.pages.prose import as_html, pieces_of, shortened

TEX_LIKE = st.lists(
    st.sampled_from(
        [
            *"$${}^_&%<>\"' \n5x",
            *(r"\(", r"\)", r"\frac", r"\text{", r"\sqrt[", r"\left(", r"\right)", r"\\"),
            *(r"\href{javascript:x}", r"\color{", r"\hspace{", r"\begin{matrix}", r"\end{matrix}"),
            *("<script>", "&#x3C;", '" onclick="x', r"\mathbf", r"\operatorname{", r"\unicode{"),
        ]
    )
).map("".join)


class Markup(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes = [], set()
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}


def assert_harmless(text):
    found = Markup(as_html(text))
    assert all(tag == "span" or (tag.startswith("m") and tag != "meta") for tag in found.tags)
    assert not any(name.startswith("on") for name in found.attributes)
    assert not found.attributes & {"href", "style", "src", "id", "mathcolor", "mathsize"}


@pytest.mark.parametrize(
    ("text", "part"),
    [
        (r"Cost $O(n \log n)$.", '<mi class="function">log</mi>'),
        (r"About \(\frac{a}{b}\)", "<mfrac>"),
        ("$$x^2$$", '<math display="block"'),
        (r"\[x_1 = 2\]", '<math display="block"'),
        ("A $k$NN graph", "<mi>k</mi></mrow></math>NN"),
        (r"It is $\sim$5 times", "</math>5 times"),
        ("$10^9$ tokens", "<msup><mn>10</mn>"),
        ("$2x + y$ grows", "<mn>2</mn>"),
        ("$x<y$", "<mo>&lt;</mo>"),
        ("$50% + x$", "<mi>x</mi>"),
        ("$5 and $20, where $x$ is small", "$5 and $20, where <math"),
    ],
)
def test_tex_becomes_mathml(text, part):
    assert part in as_html(text)


@pytest.mark.parametrize(
    "text",
    [
        "$5 and $20",
        "From $5-$20, or $5/$6, or US$3.50 and US$4",
        "It costs $5, or 10$ a pair",
        "$HOME/$USER",
        r"\$x\$ is escaped",
        "One $ alone, and $ another",
        "**bold**, [a link](javascript:x), \\[1\\] and <b>HTML</b> &amp;",
        r"$\frac{a}$",
        r"$x^a^b$",
        r"$\nosuchcommand x$",
        r"$\href{javascript:alert(1)}{x}$",
        r"$\style{position:fixed}{x}$",
        r"$x\phantom{hidden}$",
        r"$\def\a{\a\a}\a$",
        r"$\newcommand{\a}{xx}\a$",
        "$" + "{" * 250 + "x" + "}" * 250 + "$",
        "$" + r"\sqrt" * 100 + " x$",
        "$" + "x+" * 4000 + "x$",
        "$" * 10_000,
        "\\(" * 5_000,
    ],
    ids=lambda text: text[:30],
)
def test_this_stays_as_it_was_typed(text):
    assert as_html(text) == html.escape(text)


@pytest.mark.parametrize(
    "text",
    [
        r"$\text{<script>alert(1)</script>}$",
        r"$\text{&#x3C;img src=x onerror=alert(1)&#x3E;}$",
        r'$\color{" onclick="x}y$',
        r'$x"><img/src=x>$',
        r"$\Huge x \color{white} y$",
    ],
)
def test_a_formula_carries_no_markup_of_its_own(text):
    assert_harmless(text)


def test_a_formula_cannot_push_the_page_apart():
    assert "width=" not in as_html(r"$x\hspace{999em}y$")
    assert 'class="formula inline" tabindex="0"' in as_html("$" + "x+" * 40 + "x$")


def test_a_text_gets_a_bounded_number_of_formulas():
    assert as_html("$x$ " * 2500).count("<math") == 100


@given(TEX_LIKE)
def test_any_text_is_harmless_and_nothing_is_lost(text):
    for typed in (text, f"${text}$"):
        assert_harmless(typed)
        assert "".join(piece.typed for piece in pieces_of(typed)) == typed


def test_marks_go_round_formulas_and_never_inside_an_entity():
    shown = as_html("A & B. So $x$ & y. End.", ["So $x$ & y.", "absent"])
    assert shown.startswith("A &amp; B. <mark>So <math")
    assert shown.endswith("</math> &amp; y.</mark> End.")


def test_a_text_is_cut_between_words_and_never_inside_a_formula():
    assert shortened("one two three", 13) == "one two three"
    assert shortened("one two three", 10) == "one two…"
    assert shortened("so that $a + b + c$ holds", 14) == "so that…"
    assert shortened("x" * 50, 10) == "x" * 9 + "…"
