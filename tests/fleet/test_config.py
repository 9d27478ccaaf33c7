import copy
import json
import random
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from kbcheck.errors import ConfigError
from kbcheck.files.yaml import load_yaml
from kbcheck.fleet.config import load_schema, parse_config, validate
from kbcheck.fleet.settings import GateSettings, Override, RuleChoice, Settings, build_settings
from kbcheck.note.words import STOPWORDS

PROJECT = Path(__file__).parents[2]
FULL = """\
version: 1
name: 1.10
roots: [kb, .\\café\\]
keys-from: [search-for, keywords]
stopwords:
  add: [Ação, 404, null]
  remove: [no, false]
gold: eval\\gold.tsv
select:
  - W
  - K01, K02
extend-select: K04
ignore: [W03]
rules:
  W07: off
  W06:
    severity: error
    minimum: 8
overrides:
  - paths: drafts/**
    ignore: [W06]
exclude: [old]
fail-on: error
baseline: ./ci/baseline.json
gate:
  strict: true
  overlap-tolerance: 0.02
  allow: {lost: 2}
  probes: off
  metrics: [mrr, fused-recall@5]
"""


def read(text, encoding="utf-8"):
    cached = json.dumps(parse_config(text.encode(encoding), "c.yaml"), allow_nan=False)
    return build_settings(json.loads(cached), "c.yaml", "here")


def test_every_key():
    settings = read(FULL)
    assert settings.reading.keys_from == ("search-for", "keywords")
    assert settings.reading.stopwords == (STOPWORDS | {"acao", "404", "null"}) - {"no", "false"}
    rules = {"W07": {"severity": "off"}, "W06": {"severity": "error", "minimum": 8}}
    assert settings == Settings(
        path="c.yaml",
        directory="here",
        name="1.10",
        roots=("kb", "café"),
        reading=settings.reading,
        gold=("eval/gold.tsv",),
        choice=RuleChoice(("W", "K01", "K02"), ("K04",), ("W03",), rules),
        overrides=(Override(("drafts/**",), RuleChoice(ignore=("W06",))),),
        exclude=("old",),
        fail_on="error",
        baseline="ci/baseline.json",
        gate=GateSettings(True, 0.02, {"lost": 2}, {"mrr": 0.005, "fused-recall@5": 0.005}, "off"),
        lines=settings.lines,
    )


def test_lines_follow_the_tidied_values():
    expected = {"select.0": 10, "select.2": 11, "extend-select.0": 12, "rules.W07": 15}
    expected |= {"rules.W07.severity": 15, "rules.W06.minimum": 18, "overrides.0.ignore.0": 21}
    assert expected.items() <= read(FULL).lines.items()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_as_editors_save_it(encoding, line_end):
    assert read(FULL.replace("\n", line_end), encoding) == read(FULL)


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "select:\n  # - W06\ngate:\ngold:\n"])
def test_nothing_set_gives_the_defaults(text):
    assert read(text)._replace(lines={}) == Settings("c.yaml", "here", lines={})


def test_as_copied_from_a_web_page():
    assert read(FULL.replace("  ", "\xa0 ").replace("name: ", "name:\xa0")) == read(FULL)


def test_an_empty_list_is_not_the_default():
    settings = read("select: []\ngold: []\nstopwords: {replace: []}")
    assert (settings.choice.select, settings.gold, settings.reading.stopwords) == ((), (), frozenset())


def test_stopwords_are_replaced_then_added_then_removed():
    assert read("stopwords: {remove: der, add: Für, replace: der die}").reading.stopwords == {"die", "fur"}


def test_metrics_with_tolerances():
    metrics = read("gate:\n  metrics:\n    ndcg@10: 0\n    mrr:\n").gate.metrics
    assert metrics == {"ndcg@10": 0, "mrr": 0.005}


def test_any_field_may_hold_keys():
    assert read("keys-from: tags, topics").reading.keys_from == ("tags", "topics")


@pytest.mark.parametrize(
    ("typed", "pattern"),
    [
        ("drafts", "drafts"),
        ("drafts\\", "drafts/"),
        ("./drafts", "/drafts"),
        ("/drafts", "/drafts"),
        (".\\a\\*.md", "a/*.md"),
        ("!./a/b/", "!a/b/"),
        ("./", "**"),
    ],
)
def test_patterns_keep_their_meaning(typed, pattern):
    assert read(f"exclude: '{typed}'").exclude == (pattern,)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("name: a\nexlude: [x]", 2, "unknown key `exlude`; did you mean `exclude`?"),
        ("fail_on: error", 1, "did you mean `fail-on`?"),
        ("gate:\n  allow:\n    lots: 1", 3, "in `gate.allow`; did you mean `lost`?"),
        ("gate:\nstrict: true", 2, "it belongs under `gate`"),
        ("zzz:", 1, "the keys are version, name"),
        ("fail-on: warn", 1, "must be warning, error or never, not `warn`; did you mean `warning`?"),
        ("rules:\n  W06: eror", 2, "did you mean `error`?"),
        ("rules:\n  W06:\n    severity: Info", 3, "did you mean `info`?"),
        ("gate:\n  metrics:\n    - mrr\n    - recal@10", 4, "did you mean `recall@10`?"),
        ("gate:\n  metrics:\n    recall@0: 0.1", 3, "not `recall@0`"),
        ("gate:\n  overlap-tolerance: 0,5", 2, "must be a number, not `0,5`"),
        ("gate:\n  overlap-tolerance: 5", 2, "at most 1"),
        ("gate: {allow: {lost: -1}}", 1, "at least 0"),
        ("gate: {allow: {lost: true}}", 1, "a whole number"),
        ("overrides:\n  - ignore: W06", 2, "needs `paths`"),
        ("keys-from: [keywrods]", 1, "did you mean `keywords`?"),
        ("keys-from: []", 1, "must not be empty"),
        ("stopwords: {add: ['?']}", 1, "holds no word"),
        ("future: 1\nversion: 2", 2, "upgrade kbcheck"),
        ("version: '1'", 1, "must be 1, not `1` in quotes"),
        ("```yaml\nname: a\n```", 1, "code fence"),
        ("- a", 1, "the file must be `key: value` lines, not a list"),
        ("name: a/b", 1, "without `/`"),
        ("baseline: .", 1, "names no file"),
        ("roots:\n  - a\n  - /srv/kb", 3, "absolute"),
        ("gold: C:\\kb\\*.tsv", 1, "absolute"),
        ("exclude: \\\\server\\kb", 1, "absolute"),
        ("baseline: a/../../b.json", 1, "leads out"),
        ("exclude: '!../x'", 1, "leads out"),
        ('roots: "docs\\notes"', 1, "`docs\\notes` in `roots` holds a control character"),
        ('"\\e[31m": 1', 1, "`\\x1b[31m`"),
    ],
)
def test_a_fault_names_its_line_and_cause(text, line, cause):
    with pytest.raises(ConfigError) as caught:
        read(text)
    assert cause in caught.value.reason
    assert (caught.value.path, caught.value.line) == ("c.yaml", line)


def test_building_settings_loads_no_yaml_parser():
    script = "import sys, kbcheck.fleet.settings as r; r.build_settings({}, '', ''); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=PROJECT, text=True).split()
    assert "kbcheck.fleet.settings" in loaded
    assert not {
        "ruamel.yaml",
        "difflib",
        "jsonschema",
        "chardet",
    }.intersection(loaded)


def test_damaged_files_raise_only_config_errors():
    rng = random.Random(1)
    pieces = [*"[]{}:,-#&*!|>'\"%@\t\n ?\\\0é", "&a ", "*a", "<<: ", "---\n", "1e99", "null", "%YAML 1.3\n"]
    refused = 0
    for _ in range(600):
        text = FULL
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 1, 5]) :]
        try:
            read(text)
        except ConfigError as error:
            refused += 1
            line, reason = error.line, error.reason
        else:
            continue
        assert 1 <= line <= text.count("\n") + 1
        assert reason.isprintable()
    assert 100 < refused < 580


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from containers(item)


def test_whatever_the_schema_refuses_is_explained():
    jsonschema.Draft202012Validator.check_schema(load_schema())
    reference = jsonschema.Draft202012Validator(load_schema())
    rng = random.Random(2)
    full = load_yaml(FULL.encode(), "c.yaml").data
    scalars = [None, True, False, 0, 1, 1.0, -1, 0.5, 2, "", "x", "off", "yes", "mrr", "ndcg@0", "error"]
    values = [*scalars, *([scalar] for scalar in scalars), [], [[]], {}, {"mrr": 0.1}, {"paths": "a"}]
    keys = ["x", "x" * 101, "severity", "paths", "lost", "mrr", "rules", "replace"]
    accepted = 0
    for _ in range(600):
        data = copy.deepcopy({key: full[key] for key in rng.sample(sorted(full), 2)})
        container = rng.choice(list(containers(data)))
        places = [*container, rng.choice(keys)] if isinstance(container, dict) else range(len(container))
        container[rng.choice(places)] = rng.choice(values)
        try:
            validate(load_yaml(json.dumps(data).encode(), "c.yaml"))
            is_valid = True
        except ConfigError:
            is_valid = False
        assert is_valid == reference.is_valid(data), data
        accepted += is_valid
    assert 100 < accepted < 500


def test_the_manual_has_a_valid_example_and_every_key():
    page = (PROJECT / "docs" / "configuration.md").read_text(encoding="utf-8")
    example = re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1]
    assert read(example).overrides
    keys = load_schema()["properties"]
    names = [*keys, *(f"{key}.{inner}" for key in keys for inner in keys[key].get("properties", ()))]
    assert [name for name in names if f"`{name}`" not in page] == []
