from benchmarks.papers import with_section


def test_a_study_replaces_its_own_section_and_its_full_run_follows_it():
    page = "# Papers\n\n## ffa-alo\n\nold\n\n### Claims\n\nold\n\n## ranking\n\nkept\n"
    page = with_section(with_section(page, "ffa-alo, in full", "full\n\n"), "ffa-alo", "new")
    assert page == (
        "# Papers\n\n## ffa-alo\n\nnew\n\n## ffa-alo, in full\n\nfull\n\n## ranking\n\nkept\n"
    )
