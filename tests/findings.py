"""Views of findings, as the JSON format gives them, that are short enough to compare whole."""


def places(findings):
    return [(item["code"], item["line"], item["column"], item["end_column"]) for item in findings]


def codes(findings):
    return [item["code"] for item in findings]


def by_file(findings):
    return [(item["path"], item["code"]) for item in findings]
