from summarizer.declared_fields import DeclaredField
from summarizer.labels.consensus import EntryLabels
from summarizer.labels.label import Label

DECLARED = (
    DeclaredField(name="layer", type="values", values={"driver": "", "code": ""}),
    DeclaredField(name="steps", type="list"),
)


def label(reviewer, **values):
    return Label(topic_id=1, labelled_by="people", reviewer=reviewer, **{"blind": True} | values)


def together(*labels):
    return EntryLabels.of(labels, DECLARED)


def test_people_who_agree_give_one_label_with_all_that_they_know():
    settled = together(
        label("Bo", status="confirmed", fix_posts=(4,), fix="Remap.", fields={"layer": "code"}),
        label("Ada", status="confirmed", fix_posts=(2,), blind=False),
    ).settled
    assert (settled.status, settled.fix_posts, settled.fix) == ("confirmed", (2, 4), "Remap.")
    assert (settled.agreed_by, settled.reviewer, settled.blind) == (("Ada", "Bo"), None, False)
    assert (settled.fields, settled.knows("root_cause")) == ({"layer": "code"}, False)


def test_a_majority_settles_nothing():
    labels = together(
        *map(lambda n, s: label(n, status=s), "abc", ["confirmed"] * 2 + ["unresolved"])
    )
    assert (labels.disputed, labels.settled) == (("status",), None)
    assert labels.common_ground.has_fix is None


def test_a_label_without_a_status_can_still_dispute_it():
    labels = together(label("Ada", fix_posts=(2,)), label("Bo", status="unresolved"))
    assert (labels.disputed, labels.settled) == (("status",), None)


def test_a_disputed_field_is_unknown_and_wording_is_no_dispute():
    labels = together(
        label("Ada", status="unresolved", fields={"layer": "code", "steps": ["Ran dmesg"]}),
        label("Bo", status="unresolved", fields={"layer": None, "steps": ["dmesg"]}),
    )
    assert (labels.disputed, labels.settled.fields) == (("layer",), {"steps": ["Ran dmesg"]})


def test_a_settlement_decides_and_keeps_what_was_agreed():
    labels = together(
        label("Ada", status="suggested", fields={"layer": "code"}),
        label("Bo", status="unresolved", fields={"layer": "code"}),
        label("Cy", status="confirmed", settles=True),
    )
    assert (labels.differing, labels.disputed) == (("status",), ())
    settled = labels.settled
    assert (settled.status, settled.reviewer, settled.fields) == (
        "confirmed",
        "Cy",
        {"layer": "code"},
    )


def test_a_settlement_is_blind_only_where_it_decides_between_blind_labels():
    ada, bo = label("Ada", status="confirmed"), label("Bo", status="suggested")
    settlement = label("Ada", status="suggested", settles=True, blind=False)
    assert together(ada, bo, settlement).settled.blind
    assert not together(ada, settlement).settled.blind
    assert not together(ada, label("Bo", status="suggested", blind=False), settlement).settled.blind
