"""What a roster's columns hold, going by their headings."""

import re
from collections.abc import Iterable

from fairpromote.bibliometrics.sources.table_views import words

_NUMBER = r"(ids?|no|nr|number|identifiers?)"
AUTHOR_ID = r"author ?id"
STAFF_ID = rf"(employee|emp|staff|person|personnel|payroll|faculty|hr) ?{_NUMBER}"
PLAIN_ID = r"id"
PROFILES = (
    rf"(scopus|openalex|open alex|wos|web of science)( author| researcher| profiles?)?( ?{_NUMBER}| url| link)?"
    rf"|(web of science |wos )?researcher ?ids?|author ?(s )?ids?"
)
ORCIDS = r"orcids?( ?ids?| url| link)?"
NAMES = r"((full|author|staff|employee|display|published|other|former|previous) )?names?|also known as"
GIVEN_NAME = r"(first|given) ?names?|forenames?"
FAMILY_NAME = r"(last|family) ?name|surname"
FORMER_FAMILY_NAME = rf"(former|previous|birth) ({FAMILY_NAME})|(maiden|birth) name"
BREAKS = (
    r"(career )?(breaks?|interruptions?)|((parental|maternity|paternity|sick|carers?) )?leaves?|part ?time"
)
CAREER_FTE = r"career fte"
UNDATED_FTE = r"fte|full time equivalent"
USUAL = ("author_id", "name", "full name", "first name", "last name", "surname", "gender", "sex", "orcid")
"""These help to find the header below a title."""


def headed(pattern: str, headings: Iterable[str]) -> list[str]:
    return [heading for heading in headings if re.fullmatch(pattern, words(heading))]
