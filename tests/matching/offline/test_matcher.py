import pytest

from schemagate_dagster.domain.settings import Settings
from schemagate_dagster.matching import Knowledge, Precedent, propose
from tests.matching.support import CODES, DATES, INVOICE, NAMES, headed, invoice_file, schema, table, targets

ALL = ["invoice_number", "invoice_date", "supplier", "net_amount"]


@pytest.mark.parametrize(
    "headers",
    [
        ("Inv No", "InvDt", "Supp", "Net Val"),
        ("nvcnmbr", "nvcdt", "spplr", "ntmnt"),
        ("number invoice", "Date of invoice", "Vendor name", "Amount excl. VAT"),
        ("Invocie number", "Invoce date", "Suplier", "Net amuont"),
        ("Rechnungsnummer", "Rechnungsdatum", "Lieferantenname", "Nettobetrag"),
        ("N° de facture", "Date de facture", "Fournisseur", "Montant HT"),
        ("Numer faktury", "Data faktury", "Dostawca", "Kwota netto"),
        ("tbl9_InvN", "tbl9_InvDa", "tbl9_Supp", "tbl9_NeAmo"),
    ],
)
def test_headers_are_recognised_in_other_spellings_and_languages(headers):
    assert targets(propose(invoice_file(*headers), INVOICE, Settings())) == ALL


def test_it_abstains_on_columns_that_only_sound_alike():
    profile = invoice_file("Order number", "Delivery date", "Customer name", "Gross amount")
    assert targets(propose(profile, INVOICE, Settings())) == [None] * 4


def test_a_column_that_fits_two_fields_waits_until_one_is_taken():
    contract = schema({"name": "start_date", "type": "date"}, {"name": "end_date", "type": "date"})
    alone = propose(invoice_file("a", "Date", "c", "d"), contract, Settings()).proposals[1]
    assert (alone.target, {c.target for c in alone.runners_up}) == (None, {"start_date", "end_date"})
    both = table(("Date", DATES), ("Finish date", DATES))
    assert targets(propose(both, contract, Settings())) == ["start_date", "end_date"]


def test_values_can_name_a_field_without_the_header():
    contract = schema({"name": "ticket", "pattern": "K-[0-9]+"}, {"name": "payee"})
    knowledge = Knowledge(published={"payee": [invoice_file("a", "b", "c", "d").columns[2]]})
    matched = propose(invoice_file("f1", "f2", "f3", "f4"), contract, Settings(), knowledge)
    assert targets(matched) == ["ticket", None, "payee", None]
    assert not any(cell in p.model_dump_json() for p in matched.proposals for cell in (*NAMES, *CODES))


def test_an_approved_header_is_proposed_to_the_next_sender_under_the_cap():
    knowledge = Knowledge([Precedent("LIFNR", "supplier", corrected=True)])
    proposal = propose(invoice_file("a", "b", "Lifnr", "d"), INVOICE, Settings(), knowledge).proposals[2]
    assert (proposal.target, proposal.confidence, proposal.needs_decision) == ("supplier", 0.75, True)


def test_a_mapping_that_people_turned_down_is_not_proposed_again():
    knowledge = Knowledge([Precedent("Vendor", None, corrected=True, turned_down="supplier")])
    assert targets(propose(invoice_file("a", "b", "Vendor", "d"), INVOICE, Settings(), knowledge))[2] is None


def test_each_of_500_similar_columns_finds_its_own_field():
    contract = schema(*({"name": f"sensor_{n}_reading", "type": "number"} for n in range(500)))
    profile = invoice_file("a", "b", "c", "d")
    wide = headed(profile.but(columns=profile.columns[3:] * 500), *(f"Rdng snsr {n}" for n in range(500)))
    assert targets(propose(wide, contract, Settings())) == list(contract.by_name)


def test_embeddings_find_a_meaning_that_the_word_list_lacks():
    contract, profile = schema({"name": "attorney"}, {"name": "courtroom"}), invoice_file("a", "b", "Lawyer", "d")
    matched = propose(profile, contract, Settings(provider="embedding"))
    if any("cannot be downloaded" in note for note in matched.notes):
        pytest.skip(matched.notes[0])
    assert (targets(matched)[2], targets(propose(profile, contract, Settings()))[2]) == ("attorney", None)


def test_a_folder_without_a_model_is_reported_and_names_still_match(tmp_path):
    settings = Settings(provider="embedding", model_id=str(tmp_path))
    matched = propose(invoice_file("a", "b", "Supplier", "d"), INVOICE, settings)
    assert targets(matched)[2] == "supplier"
    assert "tokenizer.json" in matched.notes[0]
