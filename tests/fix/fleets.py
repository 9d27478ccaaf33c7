"""Small fleets for the suggester, and ways to read its results."""

from tests.support import note

IN_FRONT_MATTER = {".kbcheck.yaml": "keys-from: [keywords]\n"}


PROSE = """The grinder has steel burrs and a hopper. Clean the hopper with a brush every week.

## Calibrating the burrs

Turn the collar until the espresso shot runs for thirty seconds. Check the dose on the scale.

## Static and clumps

A spray of water stops the static. Break the clumps with a needle before tamping the basket."""


TOKENS = """Access tokens replace passwords. An access token has a scope and an expiry date.

## Token rotation

To revoke a token, open the console. Token rotation is automatic, and a rotated token stays valid for a day.
Our colleague keeps a cactus on the windowsill, and each leaked token triggers an alert."""


LEDGER = """The ledger records each invoice. A ledger entry has an invoice number and a tax code.

## Ledger export

The ledger export is a spreadsheet. To export the ledger, pick a fiscal year. A ledger export lists each
ledger entry, with its invoice number.

## Ledger reconciliation

Ledger reconciliation compares the ledger balance with the bank statement. The ledger balance and the bank
statement must agree. To reconcile the ledger, import the bank statement.

## Ledger archive

The ledger archive holds each fiscal year. A ledger audit reads the ledger archive and the ledger history.

## Ledger permissions

A ledger owner grants ledger permissions. The ledger owner can order a ledger audit."""


def fleet(**notes):
    return {"other.md": note("unrelated", title="Other", pad=12), **{f"{k}.md": v for k, v in notes.items()}}


def page(title, body, keywords=""):
    return f"---\ntitle: {title}\n{f'keywords: {keywords}{chr(10)}' if keywords else ''}---\n\n{body}\n"


def site(**pages):
    other = page("Other", "Some prose.", ", ".join(f"filler{n}" for n in range(12)))
    return {**IN_FRONT_MATTER, "other.md": other, **{f"{name}.md": text for name, text in pages.items()}}


def suggested(cli, *arguments, cwd=None):
    return cli("--fix-suggest", "--format", "json", *arguments, cwd=cwd).json


def steps(result, topic):
    found = (one for one in result["suggestions"] if one["topic"] == topic)
    return [(step["old"], step["new"]) for one in found for step in one["steps"]]


def added(result, topic):
    return {new for _, new in steps(result, topic)}


def reasons(result):
    return {(one["topic"], one["subject"]): one["reason"] for one in result["unhelped"]}


def top_of(cli, question):
    top = cli("route", question, "--json").json["keyword_top"]
    return top and top.rpartition("/")[2]
