import pytest

from hippo.notes.format.parse import parse_note


def record(top="", header=""):
    text = f"{header}# 4. Keep carts in Redis\n\n{top}\n\n## Decision\n\nCarts live in Redis.\n"
    return parse_note(text, "adr/web/0004.md", "web/0004.md")


@pytest.mark.parametrize(
    ("top", "status"),
    [
        ("## Status\n\nAccepted", "current"),
        ("Date: 2024-01-02\n\n## Status\n\nREJECTED", "rejected"),
        ("## Status:\n**Rejected** on 2024-03-01, because it costs too much", "rejected"),
        ("Status\n------\n\nDeprecated.", "retired"),
        ("**Status**\n\n❌ Rejected", "rejected"),
        ("## Status: proposed", "planned"),
        ("## 1. Status\n\n_Withdrawn_", "rejected"),
        ("- Status: rejected\n- Date: 2024-01-02", "rejected"),
        ("* **Status:** `deprecated` <!-- optional -->", "retired"),
        ("Date: 2024-01-02\n**Status**:\u00a0Rejected", "rejected"),
        ("| | |\n|---|---|\n| **Status** | Rejected |\n| Date | 2024 |", "rejected"),
        ("| Date | Status |\n|---|---|\n| 2024-01-02 | Rejected |", "rejected"),
        ("## Status\n\n~~Accepted~~ Deprecated", "retired"),
        ("## Status\n\n- 2023-01-01 Proposed\n- 2023-02-01 Accepted\n- 2024-02-01 Deprecated", "retired"),
        ("## Status\n\n- 2024-02-01 Deprecated\n- 2023-02-01 Accepted", "retired"),
        ("## Status\n\n- [ ] Accepted\n- [x] Rejected\n- [ ] Deprecated", "rejected"),
        (
            "## Status\n\nAccepted\n\nSupercedes [1. Files](0001.md)\n\nAmended by [9. Size](0009.md)",
            "current",
        ),
        ("## Status\n\nAccepted, and partly superseded by [9](0009.md)", "current"),
        ("## Status\n\nThis decision was superseded by [9](0009.md).", "superseded"),
        ("- Status: [proposed | rejected | accepted | superseded by [x](x.md)]", "current"),
        ("## Status\n\nRejected requests are answered with 403.", "current"),
        ("## Status\n\n- Accepted: the bank paid\n- Rejected: the bank refused", "current"),
        ("## Option B\n\nStatus: rejected", "current"),
        ("## Option B\n\n### Status\n\nRejected", "current"),
        ("Status: accepted\n\n## Option B\n\nStatus: rejected", "current"),
        ("Status: rejected\n\n## Option B\n\nStatus: accepted", "rejected"),
        ("```yaml\nstatus: rejected\n```", "current"),
    ],
)
def test_the_status_in_a_records_text(top, status):
    assert record(top).status == status


def test_a_list_of_decisions_has_no_status_of_its_own():
    text = "## Use Redis\n\nStatus: rejected\n\n## Use Postgres\n\nStatus: accepted\n"
    assert parse_note(text, "log.md", "log.md").status == "current"


@pytest.mark.parametrize(
    ("top", "successor"),
    [
        (
            "## Status\n\nAccepted\n\nSuperceded by [9. Use tables](0009-use%20tables.md)",
            "web/0009-use tables",
        ),
        ("- Status: superseded by [9](../0009.md)", "0009"),
        ("Status: Accepted (superseded by ADR-0009)", "ADR-0009"),
        ("Status: Superseded by [[Use tables|9]]", "Use tables"),
        ("Status: superseded", None),
    ],
)
def test_the_successor(top, successor):
    assert (record(top).status, record(top).superseded_by) == ("superseded", successor)


@pytest.mark.parametrize(
    ("typed", "top", "status"),
    [
        ("Accepted", "", "current"),
        ('"superseded by ADR-0007"', "", "superseded"),
        ("[rejected]", "", "rejected"),
        ("“Rejected”", "", "rejected"),
        ("accepted", "## Status\n\nDeprecated", "retired"),
        ("current", "## Status\n\nDeprecated", "current"),
        ("rejected", "## Status\n\nProposed", "rejected"),
    ],
)
def test_the_status_in_the_frontmatter(typed, top, status):
    note = record(top, f"---\nstatus: {typed}\n---\n")
    assert (note.status, note.flaws) == (status, ())


def test_a_teams_own_word_is_kept_and_a_slip_is_reported():
    own, slip = record(header="---\nstatus: evergreen\n---\n"), record(header="---\nstatus: rejceted\n---\n")
    assert (own.status, own.own_status, own.flaws) == ("current", "evergreen", ())
    assert "slip for rejected" in slip.flaws[0]
    assert record("## Status\n\nAbgelehnt").own_status == "Abgelehnt"
