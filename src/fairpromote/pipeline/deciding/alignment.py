"""New people read as the fitted ones were: the same codes for the same groups and pools."""

from dataclasses import replace

import numpy as np

from fairpromote.cohort.groups import Attribute
from fairpromote.names import NameIndex
from fairpromote.pipeline.split import Study
from fairpromote.policy.model import Policy
from fairpromote.tables.labels import Labels, cross


def aligned(new: Labels, fitted: Labels) -> Labels:
    """`new` under the fitted codes and spellings. Categories that are new come after them."""
    names, codes, index = list(fitted.names), [], NameIndex(fitted.names)
    for name in new.names:
        code = index.find(name)
        if code is None:
            code = len(names)
            names.append(name)
        codes.append(code)
    return new.recode(codes, names)


def without_references(policy: Policy) -> Policy:
    """For reading new people, among whom the reference group need not be."""
    protected = {name: rule.model_copy(update={"reference": None}) for name, rule in policy.protected.items()}
    return policy.model_copy(update={"protected": protected})


def align_attributes(
    new: dict[str, Attribute], policy: Policy, fitted: dict[str, Attribute]
) -> dict[str, Attribute]:
    attributes: dict[str, Attribute] = {}
    for name, parts in policy.attributes.items():
        groups = new[name].groups if len(parts) == 1 else cross([attributes[part].groups for part in parts])
        attributes[name] = replace(fitted[name], groups=aligned(groups, fitted[name].groups))
    return attributes


def without_absent(study: Study) -> Study:
    """Without the groups and pools that only the fitted people were in. A reference stays."""
    entrants = study.entrants
    cohort = entrants.cohort if entrants else study.cohort
    attributes = {name: _present(attribute) for name, attribute in cohort.attributes.items()}
    cohort = replace(
        cohort, attributes=attributes, pools=cohort.pools and cohort.pools.present(), outcome=None
    )
    if entrants is None:
        return replace(study, cohort=cohort)
    return replace(study, cohort=cohort.take(entrants.finalists), entrants=replace(entrants, cohort=cohort))


def _present(attribute: Attribute) -> Attribute:
    groups = attribute.groups
    kept = (groups.sizes > 0) | (np.arange(len(groups.names)) == attribute.reference)
    codes = np.cumsum(kept) - 1
    reference = None if attribute.reference is None else int(codes[attribute.reference])
    names = [name for name, keep in zip(groups.names, kept, strict=True) if keep]
    return replace(attribute, groups=groups.recode(codes, names), reference=reference)
