import pytest

from tests.reading.support import BODY, HEADER, read


def tagged(tag):
    return "".join(f"{tag},{line}\n" for line in BODY.splitlines())


@pytest.mark.parametrize(
    "text",
    [
        "HDR,ACME,20250331\n" + HEADER + BODY + "TRL,3,60.75\n",
        "HDR,ACME,PAY,,\n" + HEADER + BODY + "TRL,20250331,000003,,\n",
        "HDR,ACME,PAYMENTS,20250331\n" + tagged("DTL") + "TRL,3,60.75",
        "HDR," + HEADER + tagged("DTL") + "TRL,5,60.75\n",
        "H,ACME,PAYMENTS\n" + tagged("D") + "T,3\n",
        "01,ACME,20250331\n" + tagged("02") + "99,3,6075\n",
        "HDR,ACME,20250331\nDTL,Alder,1.50\nDTL,Birch,2.00\nDTL,Cedar,3.00\nTRL,3,6.50\n",
    ],
)
def test_header_and_trailer_records_are_not_records(text):
    staged = read(text)
    assert (len(staged.records), list(staged.skips.values()), staged.layout.findings) == (3, ["trailer"], ())


@pytest.mark.parametrize("trailer", ["TRL,4,60.75", "TRL,3,61.75", "TRL,4,,,"])
def test_a_trailer_that_disagrees_holds_the_file(trailer):
    assert read(f"{HEADER}{BODY}{trailer}\n").holds == ["total-disagrees"]


def test_a_count_that_fits_only_as_one_of_lines_is_reported_unless_a_sum_bears_it_out():
    assert read(f"{HEADER}{BODY}TRL,5\n").warnings == ["count-of-lines"]


@pytest.mark.parametrize("last", ["T,Cy,", "TRL,Trailer hire,3", "TRL,Trailer hire,"])
def test_a_record_whose_code_is_like_a_tag_is_a_record(last):
    assert read(f"Code,Name,Count\nA,Ann,1\nB,Bob,2\n{last}\n").skips == {}


def test_a_header_record_without_its_trailer_is_reported():
    assert read("HDR,ACME,20250331\n" + HEADER + BODY).warnings == ["trailer-missing"]


def test_a_batch_may_be_empty():
    staged = read("HDR,ACME,20250331\n" + HEADER + "TRL,0,0.00\n")
    assert (staged.records, staged.layout.findings) == ([], ())
