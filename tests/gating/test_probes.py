"""What probes make of edits to the example fleet, with no gold."""

import os
import subprocess
import sys
from random import Random
from string import ascii_lowercase

import pytest

from kbcheck.ask.grading import grade
from kbcheck.fleet.gold import GoldRow
from kbcheck.fleet.locate import open_fleet
from kbcheck.fleet.workspace import Workspace
from kbcheck.gating.changes import Changes
from kbcheck.gating.gold import GoldSources
from kbcheck.gating.judge import Judge
from kbcheck.gating.moved_text import duplicates
from kbcheck.gating.note_losses_by_keys import Prober
from kbcheck.gating.probes import Profile, probes_of
from kbcheck.gating.question_losses import KeyComparison
from kbcheck.gating.result import NoteLoss
from kbcheck.gating.verdict import verdict
from kbcheck.report.losses import LossWriter
from kbcheck.search.keyword_search import open_index
from tests.gating.edits import ALLERGENS, CONFIG, GOLD, GRINDER, OVEN, SHIFTS, judge_fleets
from tests.support import PROJECT, note

CAFE = PROJECT / "examples" / "cafe"
FILES = {
    path.relative_to(CAFE).as_posix(): path.read_text(encoding="utf-8")
    for path in CAFE.rglob("*")
    if path.is_file() and path.name not in (GOLD, CONFIG)
}
NOTES = sorted(path for path, text in FILES.items() if "**Search for:**" in text and path.count("/") == 2)
COLD = "## When it stays cold"


def keys_of(path):
    return FILES[path].split("**Search for:** ")[1].split("\n")[0].replace("`", "").split(", ")


def with_keys(path, keys, text=None):
    line = ", ".join(f"`{key}`" for key in keys)
    return (text or FILES[path]).replace(", ".join(f"`{key}`" for key in keys_of(path)), line)


def body_of(path):
    return FILES[path][FILES[path].index("\n## ") :]


@pytest.fixture
def open_cafe(repo):
    """The repository only makes paths start at the fleet."""
    with Workspace(str(repo.path), use_cache=False) as workspace:

        def opened(files=None):
            repo.write({**FILES, **(files or {})})
            return open_fleet(workspace, str(repo.path))

        yield opened


@pytest.fixture
def judge(open_cafe):
    def run(patches, before=None):
        control = open_cafe(before)
        return judge_fleets(
            control, control.patched({path: text and text.encode() for path, text in patches.items()})
        )

    return run


def kinds(findings):
    return [(found.kind, found.subject) for found in findings]


def is_clean(result):
    return result.passed and not result.warnings


def test_cutting_half_the_keys_weakens_a_note_and_blames_just_those(judge):
    result = judge({OVEN: with_keys(OVEN, keys_of(OVEN)[1::2])})
    assert kinds(result.regressions) == [("weakened", OVEN)]
    (found,) = result.regressions
    assert found.caused_by == [OVEN]
    assert {cause.text for cause in found.causes} == set(keys_of(OVEN)[::2])
    assert [example.top for example in found.examples] == [None] * 3


def test_a_lesser_loss_only_warns(judge):
    result = judge({OVEN: with_keys(OVEN, keys_of(OVEN)[:3] + keys_of(OVEN)[7:])})
    assert (result.passed, kinds(result.warnings)) == (True, [("weakened", OVEN)])


@pytest.mark.parametrize("path", NOTES[::3])
def test_one_key_less_and_a_few_more_pass(judge, path):
    keys = keys_of(path)
    keys.remove(Random(path).choice(keys))
    result = judge({path: with_keys(path, [*keys, "zebra", "okapi stripes"])})
    assert result.passed
    assert all(warning.words for warning in result.warnings)


def test_a_note_that_takes_anothers_keys_is_blamed(judge):
    result = judge({GRINDER: with_keys(GRINDER, keys_of(GRINDER) + keys_of(OVEN)[:16])})
    assert kinds(result.regressions) == [("weakened", OVEN)]
    assert {cause[:3] for cause in result.regressions[0].causes} == {(GRINDER, "key", "added")}


def test_a_new_note_has_a_right_to_the_keys_that_its_text_is_more_about(judge):
    def added(body):
        return judge({"kitchen/tools/spare.md": note("preheat", "tray", "mitts", "spare", body=body)})

    about = "".join(f"Preheat tray {number}, and wear mitts.\n" for number in range(10, 14))
    assert added(about).passed
    assert kinds(added("We keep spare mitts and a tray.").regressions) == [("weakened", OVEN)]


def test_aliases_that_lead_a_notes_keys_away_are_blamed(judge):
    aliases = "".join(f"{key} = grinder hopper\n" for key in keys_of(OVEN)[:12])
    (found,) = judge({"office/kb-aliases.txt": aliases}).regressions
    assert (found.subject, found.caused_by) == (OVEN, ["office/kb-aliases.txt"])


@pytest.mark.parametrize("rewrite", [str, lambda text: text.replace("\n", " ").replace("hotter", "warmer")])
def test_a_merge_strands_the_keys_that_it_forgets(judge, rewrite):
    merged = FILES[GRINDER] + "\n" + rewrite(body_of(OVEN))
    (found,) = judge({OVEN: None, GRINDER: merged}).regressions
    assert (found.kind, found.subject, found.home) == ("stranded", OVEN, GRINDER)
    assert found.caused_by == [OVEN, GRINDER]
    assert {"preheat", "forno", "circuit breaker"} <= {cause.text for cause in found.causes}
    assert is_clean(
        judge({OVEN: None, GRINDER: with_keys(GRINDER, keys_of(GRINDER) + keys_of(OVEN), merged)})
    )


def test_a_merge_made_in_two_commits_strands_them_too(judge):
    result = judge({OVEN: None}, before={GRINDER: FILES[GRINDER] + body_of(OVEN)})
    assert kinds(result.regressions) == [("stranded", OVEN)]


def test_text_that_moves_while_its_keys_stay_is_stranded(judge):
    emptied = FILES[OVEN].replace(body_of(OVEN), "\nSee the grinder.\n")
    (found,) = judge({OVEN: emptied, GRINDER: FILES[GRINDER] + body_of(OVEN)}).regressions
    assert (found.kind, found.home, found.caused_by) == ("stranded", GRINDER, [GRINDER])


def test_a_note_that_loses_its_only_key_is_stranded(judge):
    path = "bar/knowledge/zebra.md"
    result = judge({path: "# Stripes\n\nA zebra.\n"}, before={path: note("zebra", body="A zebra.")})
    assert kinds(result.regressions) == [("stranded", path)]
    assert [(effect.change, effect.why) for effect in result.effects] == [
        ("left", "it has no key that is read")
    ]


def test_a_subject_may_be_deleted_split_or_moved_with_its_keys(judge):
    start, cold = FILES[OVEN].split(COLD)
    kept, moved = keys_of(OVEN)[:-3], keys_of(OVEN)[-3:]
    shortened = with_keys(OVEN, kept, start)
    assert is_clean(judge({OVEN: None}))
    assert is_clean(judge({OVEN: shortened}))
    split_off = note(*moved, "forno", title="Cold oven", body=cold)
    assert is_clean(judge({OVEN: shortened, "kitchen/tools/cold.md": split_off}))
    assert is_clean(judge({OVEN: None, "kitchen/tools/the-oven.md": FILES[OVEN]}))


def test_a_file_name_that_alone_had_the_subject_is_blamed(judge):
    old, body = (
        "bar/zebra-okapi-quagga.md",
        " ".join(f"The zebra okapi quagga eats plant{n}." for n in range(20)),
    )
    page = note("striped animals", title="Stripes", body=body)
    result = judge({old: None, "bar/page.md": page}, before={old: page})
    assert kinds(result.regressions) == [("weakened", "bar/page.md")]
    assert {cause.part for cause in result.regressions[0].causes} == {"file-name"}


def test_a_telling_title_made_generic_is_blamed(judge):
    body = " ".join(f"The zebra eats plant{n}." for n in range(20))
    before, after = ({"bar/page.md": note("stripes", title=title, body=body)} for title in ("Zebra", "Notes"))
    (found,) = judge(after, before).regressions
    assert found.causes[0][:4] == ("bar/page.md", "title", "removed", "zebra")


def test_rewording_a_note_does_not_excuse_cutting_its_keys(judge):
    reworded = FILES[OVEN].replace("hotter", "warmer").replace(". ", ", and then ")
    assert kinds(judge({OVEN: with_keys(OVEN, keys_of(OVEN)[::2], reworded)}).regressions) == [
        ("weakened", OVEN)
    ]


def test_prose_alone_asks_nothing(judge):
    result = judge(
        {OVEN: FILES[OVEN].replace(body_of(OVEN), "\nAll new.\n"), SHIFTS: FILES[SHIFTS] + "More.\n"}
    )
    assert (result.probes, result.effects) == (0, [])


def test_stock_keys_do_not_make_one_page_the_heir_of_another(judge):
    def page(title):
        return note("acme", "acme docs", title=title, body=f"All about {title}.")

    patches = {"bar/old.md": None, "bar/one.md": page("Kettles"), "bar/two.md": page("Toasters")}
    assert judge(patches, before={"bar/old.md": page("Urns")}).renames == {}


@pytest.mark.parametrize(
    ("path", "why"),
    [
        ("kitchen/build/oven.md", "a folder named build is never read"),
        ("kitchen/.old/stove.md", "a folder named .old is never read"),
        ("attic/oven.md", "that is outside every base of the fleet"),
        ("kitchen/tools/oven.markdown", "only .md files are notes"),
        ("kitchen/tools/oven.md.bak", "only .md files are notes"),
        ("kitchen/records/oven.md", "it is now in the private layer"),
    ],
)
def test_a_note_that_leaves_unseen_is_named_with_the_reason(judge, path, why):
    result = judge({OVEN: None, path: FILES[OVEN]})
    (warning,) = result.warnings
    assert (warning.kind, warning.subject, warning.caused_by) == ("left", OVEN, [path])
    assert warning.detail == f"it moved to {path}, and {why}"


def test_outside_a_repository_only_the_fleet_is_searched_for_a_note_that_left(fleet_of, monkeypatch):
    control = fleet_of(FILES, use_cache=False)
    candidate = control.patched({control.paths[OVEN]: None})
    listing = candidate.snapshot.listing

    def within_the_fleet(directory):
        assert f"{directory}/".startswith(f"{control.root}/")
        return listing(directory)

    monkeypatch.setattr(candidate.snapshot, "listing", within_the_fleet)
    assert [effect.why for effect in judge_fleets(control, candidate).effects] == ["it was deleted"]


def test_what_a_change_did_is_listed_note_by_note(judge):
    result = judge(
        {
            OVEN: with_keys(OVEN, [*keys_of(OVEN), "technician", "programme"]),
            ALLERGENS: with_keys(ALLERGENS, keys_of(ALLERGENS)[3:]),
            SHIFTS: None,
            "bar/knowledge/zebra.md": note("zebra"),
        }
    )
    assert [(effect.change, effect.note) for effect in result.effects] == [
        ("harder", ALLERGENS),
        ("left", SHIFTS),
        ("easier", OVEN),
        ("arrived", "bar/knowledge/zebra.md"),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_a_what_if_has_the_real_gates_verdict_on_gold(open_cafe, seed):
    random = Random(seed)
    control = open_cafe()
    index = open_index(control)
    rows = [GoldRow(key, (path,)) for path in NOTES for key in keys_of(path)[:1]]
    gold = "".join(f"{row.question}\t{row.answers[0]}\n" for row in rows).encode()
    control = control.patched({GOLD: gold})
    gate, before = Judge(control, GoldSources([GOLD], [GOLD])), grade(index, rows)
    for _ in range(5):
        path, other = random.sample(NOTES, 2)
        keys = keys_of(path)[random.choice((0, 1, 12)) :] + keys_of(other)[: random.choice((0, 1, 15))]
        candidate = control.patched({path: with_keys(path, keys).encode()})
        notes = {path: candidate.note(path)}
        after = before.after(index.what_if(notes))
        on_gold = verdict(KeyComparison(before, after, notes), control.settings.gate)
        result = gate.judge(candidate)
        assert on_gold.passed == all(isinstance(loss, NoteLoss) for loss in result.regressions)


def test_probes_ignore_line_ends_key_order_and_comments(fleet_of):
    noisy = with_keys(OVEN, keys_of(OVEN)[::-1]) + "\n<!-- the licence text -->\n"
    fleet = fleet_of({**FILES, "bar/oven.md": noisy.replace("\n", "\r\n").encode()})
    assert probes_of(Profile(fleet, "bar/oven.md")) == probes_of(Profile(fleet, OVEN))


def test_two_runs_agree_whatever_the_hash_seed(cafe):
    cafe.write({OVEN: None, GRINDER: with_keys(GRINDER, keys_of(ALLERGENS)) + body_of(OVEN)})
    reports = {
        subprocess.run(
            [sys.executable, "-m", "kbcheck", "gate", "--format", "markdown"],
            cwd=cafe,
            env={**os.environ, "PYTHONHASHSEED": seed, "PYTHONPATH": str(PROJECT)},
            capture_output=True,
        ).stdout
        for seed in "12"
    }
    assert len(reports) == 1
    assert b"stranded" in reports.pop()


def message(loss):
    return LossWriter().diagnostic(loss).message


def test_a_copy_fails_and_the_original_is_named(judge):
    copy = FILES[OVEN].replace("hotter", "warmer")
    (loss,) = judge({"kitchen/tools/stove.md": copy}).regressions
    assert (loss.subject, loss.caused_by) == (OVEN, ["kitchen/tools/stove.md"])
    assert message(loss) == f"kitchen/tools/stove.md copies {OVEN}, and takes its questions"


def test_deleting_a_copy_passes(judge):
    assert is_clean(judge({"kitchen/tools/stove.md": None}, before={"kitchen/tools/stove.md": FILES[OVEN]}))


def test_a_note_that_takes_a_little_from_many_is_one_loss(judge):
    owners = [OVEN, GRINDER, ALLERGENS, SHIFTS]
    keys = [key for path in owners for key in keys_of(path)[:3]]
    (loss,) = judge({"office/faq.md": note(*keys, title="FAQ", body="Ask the manager.")}).regressions
    assert (loss.taker, loss.is_copy, loss.caused_by) == ("office/faq.md", False, ["office/faq.md"])
    assert set(loss.taken_from) >= set(owners)
    assert {cause.text for cause in loss.causes} <= set(keys)
    assert all(owner in message(loss) for owner in owners)


def test_taking_stuffed_keys_off_again_passes(judge):
    stuffed = with_keys(GRINDER, keys_of(GRINDER) + keys_of(OVEN))
    assert judge({GRINDER: FILES[GRINDER]}, before={GRINDER: stuffed}).passed


def test_a_text_that_no_longer_bears_out_its_keys_is_stale(judge):
    plants = FILES[OVEN].replace(body_of(OVEN), "\nWater the office plants on Fridays.\n")
    (loss,) = judge({OVEN: plants}).regressions
    assert (loss.kind, loss.subject, loss.caused_by) == ("stale", OVEN, [OVEN])
    assert "preheat" in loss.words
    assert "luvas" not in loss.words  # the text never used it
    assert judge({OVEN: with_keys(OVEN, ["plants", "water", "Fridays"], plants)}).passed


def test_long_phrases_may_be_rewritten_as_words(judge):
    phrases = ["procedure for raising the oven temperature", "safe removal of baking trays", "forno"]
    assert is_clean(judge({OVEN: FILES[OVEN]}, before={OVEN: with_keys(OVEN, phrases)}))


def test_a_new_line_of_jargon_does_not_make_up_for_the_old_keys(judge):
    jargon = [f"thermal{number}" for number in range(len(keys_of(OVEN)))]
    assert kinds(judge({OVEN: with_keys(OVEN, jargon)}).regressions) == [("weakened", OVEN)]


@pytest.mark.parametrize(("typed", "passed"), [(None, True), ("preheating", True), ("preheet", False)])
def test_a_dropped_word_that_the_text_uses_warns_and_a_misspelt_one_fails(judge, typed, passed):
    keys = [typed if key == "preheat" else key for key in keys_of(OVEN)]
    result = judge({OVEN: with_keys(OVEN, filter(None, keys))})
    (loss,) = [*result.losses, *result.warnings]
    assert (result.passed, loss.words, loss.causes[0].text) == (passed, ["preheat"], "preheat")
    assert "`preheat`" in message(loss)
    assert ("misspelling" in message(loss)) != passed


@pytest.mark.parametrize(
    ("key", "typed"),
    [("tray", "tary"), ("tray", "trayy"), ("preheat", "prehet"), ("circuit breaker", "circuit braeker")],
)
def test_a_misspelt_short_word_or_phrase_fails(judge, key, typed):
    keys = [typed if written == key else written for written in keys_of(OVEN)]
    (loss,) = judge({OVEN: with_keys(OVEN, keys)}).regressions
    assert (loss.words, loss.misspelling) == ([key], typed)


def test_a_phrase_may_be_reworded(judge):
    keys = ["circuit tripping" if key == "circuit breaker" else key for key in keys_of(OVEN)]
    assert is_clean(judge({OVEN: with_keys(OVEN, keys)}))


def test_jargon_alone_makes_up_for_no_key_that_a_writer_chose(judge):
    kept = [key for key in keys_of(OVEN) if key not in ("tray", "mitts", "thermostat", "timer")]
    (cut,) = judge({OVEN: with_keys(OVEN, kept)}).regressions
    (swapped,) = judge({OVEN: with_keys(OVEN, [*kept, "enthalpy", "modality", "asset", "nexus"])}).regressions
    assert swapped.loss == pytest.approx(cut.loss, abs=0.01)


def test_an_unwritten_header_is_weighed_as_the_gate_weighs_the_file(open_cafe):
    control = open_cafe()
    index = open_index(control)
    candidate = control.patched({GRINDER: with_keys(GRINDER, keys_of(OVEN)).encode()})
    changes, after = Changes(control, candidate), index.what_if({GRINDER: candidate.note(GRINDER)})
    losses = Prober(control, index).weigh(changes.notes, after).losses
    assert len(losses) == 2
    assert losses == Prober(control, index).after_change(changes, after).losses


def test_a_new_version_of_a_site_takes_nothing_from_the_old_one(judge):
    assert is_clean(judge({path.replace("/", "/v2/", 1): FILES[path] for path in NOTES}))


def test_duplicates_are_grouped_and_pages_of_one_template_are_not(open_cafe):
    template = " ".join(f"Stock phrase number{number} stands here." for number in range(30))
    pages = {f"bar/page{number}.md": note("page", body=f"{template} Own{number}.") for number in range(12)}
    fleet = open_cafe({**pages, "bar/stove.md": FILES[OVEN].replace("hotter", "warmer")})
    texts = {note_id: Profile(fleet, note_id).text for note_id in fleet.paths}
    assert duplicates(texts.items(), texts.get) == [["bar/stove.md", OVEN]]


def test_a_synonym_that_is_swapped_for_another_is_named(judge):
    result = judge({OVEN: FILES[OVEN].replace("`thermostat`", "`regulator`")})
    (effect,) = result.effects
    assert (effect.change, effect.words) == ("harder", ["thermostat"])
    assert effect.found_after < effect.found_before


def test_stale_notes_may_be_allowed(judge):
    gutted = {OVEN: FILES[OVEN].replace(body_of(OVEN), "\nSoon.\n")}
    result = judge(gutted, before={CONFIG: "gate:\n  allow:\n    stale: 1\n"})
    assert [(loss.kind, loss.excuse) for loss in result.losses] == [("stale", "allowed")]


def test_a_line_copied_from_the_text_may_be_pruned_but_not_cut_away(judge):
    filler = [f"{letter}word" for letter in ascii_lowercase]
    body = f"The kettle boils. Descale the kettle. {' '.join(filler)}."

    def kept(count):
        return {"bar/kettle.md": note("kettle", *filler[:count], title="Kettle", body=body)}

    assert judge(kept(18), before=kept(26)).passed
    assert not judge(kept(8), before=kept(26)).passed
    assert not judge(kept(8), before=kept(14)).passed  # a short line has no filler


def test_a_merge_that_brings_every_key_only_warns_of_the_lost_title(judge):
    body = " ".join(f"The zebra eats plant{number}." for number in range(20))
    merged = with_keys(GRINDER, [*keys_of(GRINDER), "striped animals"], FILES[GRINDER] + body)
    page = note("striped animals", title="Zebra", body=body)
    result = judge({"bar/zebra.md": None, GRINDER: merged}, before={"bar/zebra.md": page})
    assert (result.passed, kinds(result.warnings)) == (True, [("stranded", "bar/zebra.md")])


def test_unproven_words_do_not_make_up_for_as_many_that_a_writer_chose(judge):
    keys = keys_of(OVEN)
    jargon = [f"thermal{number}" for number in range(10)]
    assert not judge({OVEN: with_keys(OVEN, [*keys[:2], *jargon, *keys[12:]])}).passed
