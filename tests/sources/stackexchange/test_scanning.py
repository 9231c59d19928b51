"""The fast path gives what a real parser gives, or declines."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from earnest.sources.stackexchange.faults import RowError
from earnest.sources.stackexchange.parsing import parse
from earnest.sources.stackexchange.scanning import scan
from tests.sources.stackexchange.example import as_xml

COLUMNS = ["Id", "Body", "Title"]
TEXT = st.text(st.sampled_from("<>&\"'\n\r\t;#x= /aé€😀") | st.characters(categories=["L", "P"]))


@given(
    st.lists(st.dictionaries(st.sampled_from([*COLUMNS, "Idea", "I", "Text"]), TEXT), max_size=12)
)
def test_both_readers_agree_with_lxml(rows):
    document = as_xml("Posts", rows).encode()
    expected = [tuple(row.get(c) or None for c in COLUMNS) for row in etree.fromstring(document)]
    chunk = document.partition(b"<posts>")[2].removesuffix(b"</posts>")
    assert scan(chunk, COLUMNS).rows() == expected
    assert parse(chunk, COLUMNS).rows() == expected


def test_a_mangled_chunk_is_declined_or_read_as_the_parser_reads_it():
    whole = b' <row Id="1" Body="long enough to be stepped over in strides &lt;b&gt; '
    whole += b'&#xA;&#13;\xc3\xa9" />\n<row Title="&quot;&amp;" Id="2"/>'
    pieces = [
        b"",
        b"<",
        b'"',
        b"&",
        b";",
        b"#",
        b"x",
        b"0",
        b" ",
        b"\n",
        b"\0",
        b"\xff",
        b"/>",
        b"=",
    ]
    pieces += [b' Id="3"', b"&#x0E;", b"&#;", b"&#xe9;", b"<!-- -->", b"<row/>", b"&apos;", b"\x0b"]
    chance = random.Random(0)
    read = 0
    for _ in range(3000):
        at = chance.randrange(len(whole))
        chunk = whole[:at] + chance.choice(pieces) + whole[at + chance.choice([0, 1, 2, 99]) :]
        if (cells := scan(chunk, COLUMNS)) is not None:
            assert cells.equals(parse(chunk, COLUMNS)), chunk
            read += 1
    assert read > 100, "too few chunks were read for this to show anything"


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("a&#x0E;b&#1;c", "a b c"),
        ("a&#x0;b&#xFFFF;c&#xD800;d", "a b c d"),
        ("&#xD83D;&#xDE00; &#x0001F600;", "😀 😀"),
        ("&amp;#x0E;", "&#x0E;"),
    ],
)
def test_character_references(written, text):
    assert parse(f'<row Body="{written}"/>'.encode(), ["Body"]).item() == text


def test_a_fault_knows_its_row():
    with pytest.raises(RowError) as caught:
        parse(b'<row Id="1"/><row Id="2"/><row Id=3/>', COLUMNS)
    assert caught.value.row == 2
