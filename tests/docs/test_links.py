"""Every link within the repository leads to a file, and to a heading if it names one."""

import re

import pytest
from pages import PAGES, name_of


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_of_a_page_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```|`[^`]+`", "", page.read_text(), flags=re.M | re.S)
    broken = []
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        if not target.exists() or anchor and anchor not in anchors_of(target):
            broken.append((path, anchor))
    assert broken == []
