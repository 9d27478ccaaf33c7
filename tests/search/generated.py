"""Small random fleets whose words collide often: shared stems, substrings, accents and stopwords."""

WORDS = [
    *("ab", "abc", "cab", "bca", "code", "coder", "decode", "review", "reviews", "view", "deploy", "plano"),
    *(
        "ação",
        "AÇÃO",
        "acao",
        "größe",
        "ключ",
        "鍵",
        "ж",
        "x",
        "42",
        "C#",
        "trade-off",
        "the",
        "de",
        "não",
        "long",
    ),
]
BASES = ("ana", "bo", "library")
FOLDERS = ("", "knowledge/", "tools/", "protocols/", "knowledge/deep/")


def text(rng, most, least=1):
    return " ".join(rng.choice(WORDS) for _ in range(rng.randint(least, most)))


def random_note(rng):
    keys = ", ".join(f"`{text(rng, 3)}`" for _ in range(rng.randint(0, 6)))
    return (
        f"# {text(rng, 3)}\n\n**Search for:** {keys}\n\n**Exists to:** {text(rng, 4, 0)}\n\n{text(rng, 30)}\n"
    )


def random_path(rng):
    stem = rng.choice(["ab", "code-review", "deploy", "n1", "n2", "plano_de_ação", "view"])
    return f"{rng.choice(BASES)}/{rng.choice(FOLDERS)}{stem}.md"


def random_aliases(rng):
    return "".join(f"{text(rng, 2)} = {text(rng, 2)}\n" for _ in range(rng.randint(0, 3)))


def random_fleet(rng, most=12):
    files = {"ana/agent.txt": "", "bo/agent.txt": "", "library/MAP.md": "# Map\n"}
    files |= {random_path(rng): random_note(rng) for _ in range(rng.randint(1, most))}
    return files | {f"{base}/kb-aliases.txt": random_aliases(rng) for base in BASES}


def random_edit(rng, files):
    """Files to write, or where None to remove."""
    notes = sorted(path for path in files if path.endswith(".md") and "MAP" not in path)
    path = rng.choice(notes) if notes else None
    kind = rng.choice(["edit", "edit", "add", "remove", "rename", "aliases"])
    if kind == "aliases":
        return {f"{rng.choice(BASES)}/kb-aliases.txt": random_aliases(rng)}
    if path is None or kind == "add":
        return {random_path(rng): random_note(rng)}
    if kind == "rename":
        return {path: None, random_path(rng): files[path]}
    return {path: random_note(rng) if kind == "edit" else None}


def applied(files, edit):
    return {path: content for path, content in (files | edit).items() if content is not None}
