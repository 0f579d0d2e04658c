"""The report's sections."""

from fairpromote import Evidence, Section
from fairpromote.plugins.predictors.fellow.analyses import forecast, groups
from fairpromote.plugins.predictors.fellow.analyses.careers import Careers
from fairpromote.plugins.predictors.fellow.analyses.fellows import before_and_after, quartiles_at_election
from fairpromote.plugins.predictors.fellow.election import Election


def all_sections(election: Election, evidence: Evidence) -> list[Section]:
    careers = Careers(election)
    sections = [
        forecast.summary(election, evidence),
        forecast.shallow_tree(evidence, careers.fewest, election.policy.seed),
        forecast.attention(election, evidence),
        quartiles_at_election(careers),
    ]
    for attribute in election.cohort.attributes.values():
        for analysis in (groups.time_to_election, groups.pace, groups.collaboration, before_and_after):
            sections.append(analysis(careers, attribute))
    return [section for section in sections if section]
