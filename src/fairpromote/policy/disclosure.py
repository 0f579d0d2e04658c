"""What a policy states for the summary that New York City's Local Law 144 has an employer publish."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from fairpromote.names import find_name
from fairpromote.policy.base import ColumnName, Options
from fairpromote.policy.data import Protected

Law = Literal["nyc-ll144"]
_Statement = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_USUAL_NAMES = {
    "sex": re.compile(r"(?<![a-z])(sex|gender)(?![a-z])"),
    "race": re.compile(r"(?<![a-z])(race|racial)(?![a-z])|ethnic"),
}


class Disclosure(Options):
    """The facts of that law's summary which no table holds."""

    law: Law = "nyc-ll144"
    first_used: date | None = Field(None, description="The day on which the tool came into use.")
    data_explanation: _Statement | None = Field(None, description="Whose records these are, and from when.")
    exclusion_reason: _Statement | None = Field(
        None, description="The auditor's reason for leaving categories under 2% out of the ratios."
    )
    sex: ColumnName | None = Field(None, description="The protected attribute, if its name does not say.")
    race: ColumnName | None = Field(None, description="Likewise, for race/ethnicity.")

    def attribute(self, which: str, protected: Mapping[str, Protected | None]) -> str | None:
        """The protected attribute that stands for "sex" or for "race"."""
        if stated := getattr(self, which):
            return find_name(stated, list(protected))
        for name, rule in protected.items():
            names = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", f"{name} {rule and rule.column}").lower()
            if _USUAL_NAMES[which].search(names):
                return name
        return None

    def problems(self, protected: Mapping[str, Protected | None], needs_both: bool) -> Iterator[str]:
        """The law's preset `needs_both`: without them its verdict would rest on half of the law's tables."""
        found = {which: self.attribute(which, protected) for which in _USUAL_NAMES}
        for which, meaning in (("sex", "sex"), ("race", "race/ethnicity")):
            if found[which] is None and getattr(self, which):
                yield f"`{which}` is {getattr(self, which)!r}, which is not under `protected`."
            elif found[which] is None and needs_both:
                yield (
                    f"Local Law 144 needs both sex and race/ethnicity, and nothing under `protected` is named as "
                    f"{meaning}. Add it, or say which attribute it is: `disclosure: {{{which}: NAME}}`."
                )
        if found["sex"] and found["sex"] == found["race"]:
            yield f"{found['sex']!r} cannot stand for both sex and race/ethnicity. Protect each on its own."


def _named(value: Any) -> Any:
    return {"law": value} if isinstance(value, str) else value


StatedDisclosure = Annotated[Disclosure, BeforeValidator(_named, json_schema_input_type=Law | Disclosure)]
