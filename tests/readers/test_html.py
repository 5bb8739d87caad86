"""What a page says is what is stored."""

import pytest

from fleetbrain import Invalid, TooLarge
from fleetbrain.readers.files import read_note
from fleetbrain.readers.html.looks import Sheets
from fleetbrain.readers.html.parsing import parse

HALF = "<mfrac><mn>1</mn><mn>2</mn></mfrac>"


def text_of(html):
    return read_note("a.html", html.encode()).content


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("10<sup>6</sup> cells", "10^6 cells"),
        ("10<sup>&minus;</sup><sup><b>3</b></sup>mol", "10^−3 mol"),
        ("2<sup>n + 1</sup>", "2^(n + 1)"),
        ("2<sup>2<sup>3</sup></sup>", "2^(2^3)"),
        ('10<span style="Vertical-Align: super">6</span>', "10^6"),
        ('10<font style="vertical-align:super">6</font>.', "10^6."),
        ('<style>.c1,.c2{color:red;vertical-align:super}</style>10<span class="c0 c2">6</span>', "10^6"),
        ("101<sub>2</sub>, log<sub>2</sub>8 and H<sub>2</sub>O", "101_2, log_2 8 and H2O"),
        ("1<sup>1</sup>&frasl;<sub>2</sub> cups", "1 1/2 cups"),
        ("the 21<sup>st</sup>, Acme<sup>®</sup>, in 1999<sup>[4]</sup>", "the 21st, Acme®, in 1999[4]"),
        (f"Give <math>{HALF}</math> tablet, or 2<math>{HALF}</math>", "Give 1/2 tablet, or 2 1/2"),
        (f"<math><mn>3</mn>{HALF}<mo>+</mo><msqrt><mn>2</mn></msqrt></math>", "3 1/2+√(2)"),
        ("<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><mn>2</mn></mfrac></math>", "(a+1)/2"),
        (
            "<math><semantics><msup><mn>10</mn><mn>6</mn></msup><annotation>10^6</annotation></semantics></math>"
            '<span class="katex-html">106</span>',
            "10^6",
        ),
        ("<del>30 </del><ins>14</ins> days, <strike>$9</strike>$7", "~~30~~ 14 days, ~~$9~~$7"),
        ('<i style="text-decoration: line-through">old <b>price</b></i> new', "~~old price~~ new"),
        (
            "<ol start=4><li><p>a<li value=9>b<ol type=i><li>c<li>d</ol><li>e</ol>",
            "4. a\n\n9. b\n\ni. c\n\nii. d\n\n10. e",
        ),
        ("<ol reversed><li>a<li></ol>b<ul><li><input type=checkbox checked>c</ul>", "2. a\n\nb\n\n- ☒ c"),
        ('<center>1</center><center>2</center><a title="a>b">3</a>', "1\n\n2\n\n3"),
        (
            '<span style="display: none">0099</span>1<b hidden>4</b>0<div hidden>A closed tab</div>',
            "10\n\nA closed tab",
        ),
        (f'<span style="display:none"><math>{HALF}</math></span><mjx-math>12</mjx-math>', "1/2"),
        ('<p style="display:flex"><i>10</i><span>20</span><p><button>1</button>2', "10 20\n\n1 2"),
        ("<style>/* was */ strong.old{text-decoration:line-through}</style><strong class=old>9</strong>7", "~~9~~7"),
        ("5 <font face=Symbol>m<font face=Arial>g</font></font> <i style='font-family:\"Symbol\"'>W</i>", "5 μg Ω"),
        ("<i style='mso-fareast-font-family:Symbol'>5 mg</i>", "5 mg"),
        ("<select><option>5<option selected>10<option>20</select><input type=TEL value=555>", "10 555"),
        ('<ol style="list-style-type:lower-alpha"><li><h2>Scope</h2><li>b</ol>', "## a. Scope\n\nb. b"),
        ("<table><tfoot><tr><td>Sum<td>3<thead><tr><td>A<td>B</table>", "| A | B |\n| --- | --- |\n| Sum | 3 |"),
        ('<head><title/><script src="a.js"/></head><m:math><m:msqrt><m:mn>2</m:mn></m:msqrt></m:math>', "√(2)"),
        ('Take <script type="math/tex">x^2</script>', "Take $x^2$"),
        ("e<sup>2x</sup>", "e^(2x)"),
        ("1<small>1/2</small> cups for 19<small>.99</small>", "1 1/2 cups for 19.99"),
        ('10<span style="position: relative; top: -0.5em">6</span>', "10^6"),
        ('10<span style="margin-top: -0.5em; top: -1px">6</span>', "106"),
        (f"<math><mn>1</mn><mspace/><mn>2</mn><mtext> or </mtext><mn>3</mn><mo>/</mo>{HALF}</math>", "1 2 or 3/(1/2)"),
        (f"<math><msup>{HALF}<mn>2</mn></msup></math>", "(1/2)^2"),
        ("<math><mmultiscripts><mi>C</mi><mprescripts/><none/><mn>14</mn></mmultiscripts></math>", "^14 C"),
    ],
)
def test_formatting_that_carries_meaning_is_written_out(html, text):
    assert text_of(html) == text


@pytest.mark.parametrize(
    ("rows", "lines"),
    [
        ("<tr><td><td>2<td><tr><td>1<td>&nbsp;<td>3", ["|  | 2 |  |", "| 1 |  | 3 |"]),
        ("<tr><td>1<td rowspan=2>2<td>3<tr><td>4<td>6", ["| 1 | 2 | 3 |", "| 4 | 2 | 6 |"]),
        ("<tr><td colspan=2>1<td>3<tr><td colspan=3>All", ["| 1 | 1 | 3 |", "| All |  |  |"]),
        ("<tr><td rowspan=0>1<td>2<tr><td>5<tbody><tr><td>7<td>8", ["| 1 | 2 |  |", "| 1 | 5 |  |", "| 7 | 8 |  |"]),
        ("<tr><td><p>10<p>20<td>a|b<td><h3>c</h3>", ["| 10; 20 | a\\|b | c |"]),
        ("<tr><td>1<td><table><tr><td>x<td>y</table><td>3", ["| 1 | \\| x \\| y \\| | 3 |"]),
    ],
)
def test_every_value_of_a_table_stays_under_its_column(rows, lines):
    found = text_of(f"<table><caption>Sizes</caption><tr><th>A<th>B<th>C{rows}</table>")
    assert found.split("\n") == ["Sizes", "", "| A | B | C |", "| --- | --- | --- |", *lines]


def test_a_frame_is_named():
    note = read_note("a.html", b"<p>Prices:<iframe src=prices.html></iframe>")
    assert note.warnings == ("it shows another page in a frame, which is not read",)


def test_a_table_that_lays_out_a_page_keeps_its_sections():
    page = "<table><tr><td>Menu<td><h1>Tea</h1><p>Prices:<table><tr><td>Green<td>3</table></table>"
    assert text_of(page) == "Menu\n\n# Tea\n\nPrices:\n\n| Green | 3 |\n| --- | --- |"


@pytest.mark.parametrize(
    "line", ["<p><font color=#{0:06x}>{0}</p>", "<p><b id={0}><i id={0}><u>{0}", "<li><em id={0}>{0}"]
)
def test_unclosed_formatting_does_not_multiply(line):
    page = "".join(map(line.format, range(1_000)))
    assert len(parse(page, Sheets(page)).css("*")) < 10_000
    assert text_of(page).replace("- ", "").split() == list(map(str, range(1_000)))


@pytest.mark.parametrize(
    ("page", "error", "message"),
    [
        ("<span>a" * 5_001, Invalid, "5,000 deep"),
        ("<ul><li>a" * 2_501, Invalid, "5,000 deep"),
        ("<p " + " ".join(f"a{at}" for at in range(1_001)) + ">a", Invalid, "1,000 attributes"),
        ("<table><tr><td colspan=999 rowspan=0>a<td>b" + "<tr><td>c" * 999, TooLarge, "2 MiB"),
    ],
    ids=["spans", "lists", "attributes", "spanning cells"],
)
def test_a_page_that_would_blow_up_is_refused(page, error, message):
    with pytest.raises(error, match=message):
        text_of(page)
