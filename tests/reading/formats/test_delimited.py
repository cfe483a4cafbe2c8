import pytest

from schemagate_dagster.domain.errors import Unreadable
from schemagate_dagster.domain.layout import Limits
from schemagate_dagster.guessing import code_pages
from tests.reading.support import read

ROWS = "Ref,Payee,Note,Value\nR1,Alder,a,10\nR2,Birch,b,20\nR3,Cedar,c,30\n"


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8-sig", ["Müller", "東京"]),
        ("utf-16", ["Müller", "東京"]),
        ("utf-16-be", ["Müller", "Łódź"]),
        ("utf-32", ["Müller", "東京"]),
        ("cp1252", ["Müller", "£5 – café"]),
        ("cp1252", ["Søren Ærø", "São João", "Niño", "Crème"]),
        ("cp1250", ["Wpływy z Łodzi", "Księgowość"]),
        ("cp1251", ["Оплата товаров и услуг", "Перевод с карты на карту", "Снятие наличных в банкомате"]),
        ("cp932", ["東京都の支払い", "大阪での買い物", "ありがとうございます"]),
    ],
)
def test_a_first_look_suggests_the_encoding(encoding, names):
    text = "Name,Value\n" + "".join(f"{name},1\n" for name in names)
    assert [name for name, _ in read(text.encode(encoding)).data_rows] == names


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("cp1250", "Łukasz"), ("cp1254", "Işık Doğan Şişli"), ("cp850", "Gebühr für März"), ("mac-roman", "Gebühr für")],
)
def test_a_few_letters_settle_no_code_page_but_the_right_one_is_offered(encoding, words):
    question = code_pages.question(words.encode(encoding))
    assert question.answer is None
    assert words in [words.encode(encoding).decode(choice.name, "replace") for choice in question.choices]


@pytest.mark.parametrize(
    ("text", "data_rows"),
    [
        ("a;b\n1,5;2,5\n3,5;4,5\n", [["1,5", "2,5"], ["3,5", "4,5"]]),
        ("1,5;2,5\n3,5;4,5\n", [["1,5", "2,5"], ["3,5", "4,5"]]),
        ("Amount\n1,50\n22,75\n", [["1,50"], ["22,75"]]),
        ("Name\nAnn Lee\nBob Ray\n", [["Ann Lee"], ["Bob Ray"]]),
        ("Name, first\tValue\nLee, Ann\t1\nRay, Bob\t2\n", [["Lee, Ann", "1"], ["Ray, Bob", "2"]]),
        ("Tags,Value\nx;y;z,1\np;q;r,2\n", [["x;y;z", "1"], ["p;q;r", "2"]]),
        ("sep=|\na,b|c\n1,2|3\n", [["1,2", "3"]]),
        ("x y\n1  2\n3 4\n", [["1", "2"], ["3", "4"]]),
        ("a,b\r1,2\r3,4\r", [["1", "2"], ["3", "4"]]),
        ("a,b\r\n1,2\n3,4\r\n\x1a", [["1", "2"], ["3", "4"]]),
        ('a,b\n"say \\"hi\\", C:\\temp",1\n', [['say "hi", C:\\temp', "1"]]),
        ('a,b\n"C:\\",1\n"D:\\",2\n', [["C:\\", "1"], ["D:\\", "2"]]),
        ("'a','b'\n'x, y','1'\n'z','2'\n", [["x, y", "1"], ["z", "2"]]),
        ('a, b\n1, "x, y"\n2, "z"\n', [["1", "x, y"], ["2", "z"]]),
        (
            'a,b\n5" pipe,1\n"Big" Ltd,2\n"say "hi" now",3\n',
            [['5" pipe', "1"], ['"Big" Ltd', "2"], ['say "hi" now', "3"]],
        ),
        ('a,b\n="007",1\n', [["007", "1"]]),
        ("a,b\nx \x96 y,1\n", [["x – y", "1"]]),
    ],
)
def test_the_dialect_is_detected(text, data_rows):
    staged = read(text)
    assert (staged.data_rows, staged.holds) == (data_rows, [])


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        (b"R9,Cedar, Sons,c,30\n", "extra-field"),
        (b"R9,Cedar,30\n", "missing-field"),
        (b'R9,"Cedar,c,30\n', "unclosed-quote"),
        (b'R9,"Cedar,c,30\nR10,Elm",d,40\n', "unclosed-quote"),
        (b"R9,Caf\xe9,c,30\n", "bad-bytes"),
    ],
)
@pytest.mark.parametrize("before", [3, 2000])
def test_a_doubtful_row_holds_the_file_wherever_it_is(line, kind, before):
    row = "R1,Zoë and the rest of a long name,a,10\n".encode()
    staged = read(b"Ref,Payee,Note,Value\n" + row * before + line + row * 2)
    assert (staged.holds, staged.faulty, len(staged.data_rows)) == ([kind], [before + 2], before + 3)


def test_a_late_byte_decides_the_encoding():
    staged = read((ROWS + "R4,Damson,d,40\n" * 9000 + "R5,Café,e,50\n").encode("cp1252"))
    assert staged.data_rows[-1][1] == "Café"


def test_an_extra_field_is_kept_and_is_seen_despite_trailing_delimiters():
    assert read(ROWS + "R4,Elm,d,4,5\n").rows[-1]["_overflow"] == ["5"]
    assert read("a,b,\nx,1,\ny,2,\nz,z,3,\n").holds == ["extra-field"]


@pytest.mark.parametrize("end", ["R4,Dam", "R4", 'R4,Damson,"d'])
def test_a_cut_off_file_is_held(end):
    assert read(ROWS + end).faulty == [5]


def test_a_whole_last_line_needs_no_line_end():
    assert read(ROWS.rstrip()).holds == []


def test_short_rows_are_padded_if_that_is_the_habit():
    staged = read("Ref,Value,Note\nR1,1\nR2,2,late\nR3,3\nR4,4,,\n")
    assert staged.data_rows == [["R1", "1", None], ["R2", "2", "late"], ["R3", "3", None], ["R4", "4", None]]
    assert staged.holds == []


def test_rows_are_numbered_as_a_spreadsheet_would():
    staged = read('Report,\n\nName,Value\n"two\nlines",1\n\nb,2\n')
    assert [(row["_row_number"], row["_skip"]) for row in staged.rows] == [(4, None), (5, "blank"), (6, None)]


def test_the_detected_options_read_the_file_in_the_same_way():
    content = "Bericht\n\nName;Betrag\nMüller;1,5\nMeier;2\nSumme;3,5\n".encode("cp1252")
    first = read(content)
    assert read(content, **dict(first.layout.detected)).rows == first.rows


@pytest.mark.parametrize(
    ("content", "limits", "words"),
    [
        (b"", Limits(), "empty"),
        (b"%PDF-1.7", Limits(), "a PDF"),
        (bytes(range(256)) * 9, Limits(), "not text"),
        (ROWS, Limits(file_bytes=10), "limits.file_bytes"),
        (ROWS, Limits(columns=3), "limits.columns"),
        (ROWS + f"R4,{'x' * 900},d,1\n", Limits(cell_bytes=500), "limits.cell_bytes"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(content, limits, words):
    with pytest.raises(Unreadable, match=f"sent.dat.*{words}"):
        read(content, limits)


def test_a_quote_that_stays_open_past_the_limit_is_refused_with_its_row():
    with pytest.raises(Unreadable, match=r"opens in row 5.*cell_bytes"):
        read(ROWS + 'R4,"' + "x y\n" * 1_000, Limits(cell_bytes=2_000))
