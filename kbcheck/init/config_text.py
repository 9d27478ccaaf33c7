"""The first `.kbcheck.yaml`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator

from kbcheck.config.reader import CONFIG_VERSION
from kbcheck.files.paths import relative_to
from kbcheck.init.habits import KeyHabits
from kbcheck.init.link_habits import LinkHabits
from kbcheck.init.survey import PageTree, Survey
from kbcheck.note.model import SEARCH_FOR

_EXAMPLES = """\
# `kbcheck explain` lists the rules. For example:
# ignore: [W06]
# exclude: [drafts/]
# rules:
#   W06: {severity: error, minimum: 8}
"""


def config_text(survey: Survey) -> str:
    opening = f"# Written by `kbcheck init` for {survey.pages.kind}.\n" if survey.pages else ""
    sections = [f"{opening}version: {CONFIG_VERSION}\n"]
    if survey.name:
        about = "The first part of each note's id, the same in every clone."
        sections.append(_setting(about, "name", scalar(survey.name)))
    if survey.roots:
        roots = flow(relative_to(root, survey.directory) or "." for root in survey.roots)
        sections.append(_setting("Markdown outside these folders is not checked.", "roots", roots))
    sections.append(_setting(_about_keys(survey), "keys-from", flow(survey.keys_from)))
    sections += _page_sections(survey.pages, survey.directory) if survey.pages else [_EXAMPLES]
    return "\n".join(sections)


def scalar(text: str) -> str:
    """The text as YAML, in quotes unless every version of YAML reads it as that text."""
    is_plain = re.fullmatch(r"(?:[A-Za-z]|/\w)[\w./@-]*(?:://[\w./@-]+)?(?: [\w./-]+)*", text)
    is_constant = text.lower() in ("true", "false", "null", "yes", "no", "on", "off", "y", "n")
    return text if is_plain and not is_constant else json.dumps(text, ensure_ascii=False)


def flow(items: Iterable[str]) -> str:
    return f"[{', '.join(map(scalar, items))}]"


def _about_keys(survey: Survey) -> str:
    if SEARCH_FOR in survey.keys_from:
        return "Where keys come from: `search-for` is the header line, any other name a front-matter field."
    about = "The front-matter fields that hold a page's keys: the words that a search should find it by."
    if survey.pages and survey.pages.has_redirects:
        about += "\n# `aliases` is left out, since here it holds URL redirects."
    return about


def _page_sections(pages: PageTree, directory: str) -> Iterator[str]:
    if pages.spaced_fields:
        about = "Jekyll reads `tags: ruby docker` as two tags."
        yield _setting(about, "split-at-spaces", flow(pages.spaced_fields))
    about = "Folders of private notes, to keep out of git. Without this line: profile, projects and records."
    yield _setting(about, "private", flow(pages.private))
    if pages.excluded:
        patterns = flow(_pattern(path, directory) for path in pages.excluded)
        yield _setting("These are not written like pages, so their findings are hidden.", "exclude", patterns)
    about = "K12 reports a Markdown link to a page that is not there. `kbcheck explain` lists every rule."
    yield _setting(about, "extend-select", "[K12]")
    yield from _key_sections(pages.keys, directory)
    if options := [*_link_options(pages.links, directory), *_key_options(pages.keys)]:
        yield "rules:\n" + "".join(f"  {line}\n" for line in options)


def _link_options(links: LinkHabits, directory: str) -> Iterator[str]:
    if links.has_urls:
        yield from ("K12:", "  # Pages here link by URL too, as in /guide/dns/.", "  urls: true")
    if links.built:
        yield "  # These are linked and have no file. Remove any that the site's build does not make."
        yield "  built:"
        yield from (f"    - {scalar(relative_to(place, directory))}" for place in links.built)


def _key_options(keys: KeyHabits) -> Iterator[str]:
    if keys.minimum:
        yield f"# A page here usually has {keys.usual} keys. W06 reports one with under {keys.minimum}."
        yield f"W06: {{minimum: {keys.minimum}, target: {keys.usual}}}"


def _key_sections(keys: KeyHabits, directory: str) -> Iterator[str]:
    if not keys.needs_keys:
        about = "Pages without keys are normal here, so a page may have none (E02) or few (W06)."
        yield _setting(about, "ignore", "[E02, W06]")
        return
    if not keys.minimum:
        yield _setting("A page here needs keys (E02), but a few are enough (W06).", "ignore", "[W06]")
    folders = [_pattern(folder, directory).rstrip("/") + "/*.*" for folder in keys.keyless_folders]
    if keys.keyless_names or folders:
        paths = flow([*keys.keyless_names, *folders])
        yield f"# These pages go without keys.\noverrides:\n  - paths: {paths}\n    ignore: [E02, W06]\n"


def _pattern(path: str, directory: str) -> str:
    return "/" + re.sub(r"[*?\[]", r"[\g<0>]", relative_to(path, directory))


def _setting(about: str, name: str, value: str) -> str:
    return f"# {about}\n{name}: {value}\n"
