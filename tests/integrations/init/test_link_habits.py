def page(*links):
    return "---\nkeywords: [dns]\n---\n# A page\n\n" + "".join(f"[see]({link})\n" for link in links)


def test_a_missing_page_that_several_notes_link_to_is_taken_for_a_built_one(repo, cli):
    repo.commit(
        {
            "hugo.toml": "title = 'Site'\n",
            "content/guide/a.md": page("/guide/b/", "../api/made.md", "typo.md"),
            "content/guide/b.md": page("/guide/a/", "../api/made.md"),
            "content/api/real.md": page(),
        }
    )
    cli("init", "--yes", cwd=repo)
    (repo.path / ".kbcheck-baseline.json").unlink()
    findings = cli("--select", "K12", "--format", "json").json["findings"]
    assert [found["message"] for found in findings] == ["the link to `typo.md` leads to no file"]
