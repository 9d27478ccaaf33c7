"""The ranking read plainly, with no index: every question walks every note. Only the tokenizer is shared."""

import math

from kbcheck.note.words import words


def _entry(path, text):
    lines = text.split("\n")
    labelled = {line.split(":")[0].strip("*"): line.split(":", 1)[1] for line in lines if ":" in line}
    keys = [key.strip("`* ") for key in labelled.get("Search for", "").split(",") if key.strip("`* ")]
    return keys and {
        "keywords": {words(key)[0] for key in keys if len(key.split()) == 1 and len(words(key)) == 1},
        "phrases": [words(key) for key in keys if len(words(key)) > 1],
        "title": set(words(lines[0])),
        "stem": set(words(path.rsplit("/", 1)[1].removesuffix(".md"))),
        "purpose": set(words(labelled.get("Exists to", ""))),
    }


def _expand(files, question):
    asked = list(words(question))
    expanded = list(asked)
    for path in sorted(path for path in files if path.endswith("kb-aliases.txt")):
        for line in files[path].splitlines():
            alias, canonical = map(words, line.split("="))
            if (len(alias) == 1 and alias[0] in asked) or (
                len(alias) > 1 and " ".join(alias) in " ".join(asked)
            ):
                for word in canonical:
                    if word not in expanded:
                        expanded.append(word)
    return expanded


def route(files, question):
    """The ranking as (id, score), the verdict, and each agent's score."""
    entries = {path: entry for path in files if path.endswith(".md") and (entry := _entry(path, files[path]))}
    weights = {"keywords": 6, "title": 3, "stem": 3, "purpose": 1}
    asked = _expand(files, question)

    def idf(word):
        having = sum(any(word in entry[field] for field in weights) for entry in entries.values())
        return math.log(1 + len(entries) / (1 + having))

    ranking = []
    for path, entry in entries.items():
        score = sum(
            idf(word) * weight for word in asked for field, weight in weights.items() if word in entry[field]
        )
        for phrase in entry["phrases"]:
            if " ".join(phrase) in " ".join(asked):
                score += 10 * sum(map(idf, phrase)) / len(phrase)
        if score:
            ranking.append((path, score))
    ranking.sort(key=lambda found: (-round(found[1], 6), found[0].split("/", 1)[::-1]))

    floor = 17.5 * math.log(1 + len(entries) / 2) / math.log(1 + 226 / 2)
    verdict = "nothing" if not ranking else "hit" if ranking[0][1] >= floor and len(entries) >= 2 else "guess"
    best = {}
    for path, score in ranking:
        base, folder = path.split("/")[:2]
        if f"{base}/agent.txt" in files:
            best.setdefault(base, {}).setdefault(
                folder if folder in ("tools", "protocols") else "memory", score
            )
    return ranking, verdict, {agent: sum(scores.values()) for agent, scores in best.items()}
