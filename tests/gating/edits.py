"""Edits to the example fleet, with the questions that they harm."""

from kbcheck.fleet.gold import find_gold_paths
from kbcheck.gating.blame import blame
from kbcheck.gating.gold import GoldSources
from kbcheck.gating.judge import Judge

ALLERGENS = "kitchen/knowledge/allergens.md"
GRINDER = "bar/tools/grinder.md"
OVEN = "kitchen/tools/oven.md"  # no gold row names it
SHIFTS = "office/knowledge/shifts.md"
CONFIG = ".kbcheck.yaml"
GOLD = "gold.tsv"

GLUTEN = "does the almond cake have gluten"
GLUTEN_ROW = f"{GLUTEN}\t{ALLERGENS}\n"
MB_WAY = "do we accept MB WAY"
JAMMED = "the grinder is jammed, what now"
PASSPORT = "how do I renew my passport"
OPENED = "quanto tempo dura um pacote depois de aberto"  # a known miss
LOST_GLUTEN = [("lost", GLUTEN)]


def add_keys(repo, path, *keys):
    repo.replace(path, "**Search for:** ", "**Search for:** " + "".join(f"`{key}`, " for key in keys))


def lose_gluten(repo, prefix=""):
    repo.replace(prefix + ALLERGENS, "`gluten`, ", "")


def demote_gluten(repo):
    lose_gluten(repo)
    repo.replace(ALLERGENS, "**Exists to:** ", "**Exists to:** gluten ")


def steal_mb_way(repo):
    add_keys(repo, OVEN, "accept mb", "mb way", "accept")


def add_prose(repo, path=OVEN):
    repo.write({path: (repo.path / path).read_bytes() + b"\nOne more sentence.\n"})


def found(report, section="regressions"):
    """Each listed question with its kind; less the overlap and whole notes, which many harms also hit."""
    return [
        (item["kind"], item["question"])
        for item in report[section]
        if item["kind"] not in ("overlap", "weakened", "stranded")
    ]


def judge_fleets(control, candidate):
    """Each side has the gold that its own config names."""
    gold = GoldSources(find_gold_paths(control), find_gold_paths(candidate))
    return blame(Judge(control, gold).judge(candidate))


def untouchable(repo):
    """Every byte of the working tree, the index and the stash."""
    files = [path for path in repo.path.rglob("*") if path.is_file()]
    kept = ("index", "stash", "HEAD")
    return {path: path.read_bytes() for path in files if ".git" not in path.parts or path.name in kept}
