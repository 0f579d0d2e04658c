"""What headers and values usually mean, in English. A word offers a guess; the data or the user confirms it."""

import re

from fairpromote.names import key, meaning
from fairpromote.tables.kinds import header_words


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


PROTECTED = _set(
    "gender sex race ethnicity ethnic disability disabled veteran religion nationality orientation marital caste "
    "minority female woman"
)
SOMEBODY_ELSE = _set("manager supervisor reviewer interviewer rater spouse")
NOT_A_PERSONS_AGE = _set("career academic paper account at")
BIRTH = _set("born birth dob birthdate birthday yob")
SEXES = ({"male", "female"}, {"man", "woman"}, {"men", "women"}, {"m", "f"})
PERSON = _set("employee emp person staff candidate applicant author worker personnel associate")

PROMOTION = _set("promoted promotion promote advanced")
FINAL_STEP = PROMOTION | _set("selected selection hired chosen admit admitted appointed")
VERDICT = _set("decision outcome result")
EARLIER_STEP = _set(
    "eligible eligibility applied nominated nomination recommended endorsed shortlisted screened tested interviewed "
    "qualified passed pass approved offered offer"
)
DECISION = FINAL_STEP | VERDICT | EARLIER_STEP | {"accepted", "accept", "acceptance"}
AFTERWARDS = FINAL_STEP | _set("new next future after proposed target raise increase")
FILLER = _set(
    "is was has got been the this final flag status ind indicator y n yn yes fy cycle round number of num"
)
NEGATION = _set(
    "not non no never without deny denied reject rejected rejection refused declined failed fail unsuccessful ineligible "
    "unpromoted unselected over blocked deferred withheld layoff redundancy"
)
_MEANS_YES = (DECISION - VERDICT) | {"success", "successful"}

SCORE = _set("score combine combined overall exam test points marks probability performance rating")
FINAL = _set("final total overall combined composite")
RANKING = _set("rank ranking ranked position place order priority standing quartile decile tier")
COUNT = _set("applicants candidates headcount eligible people employees count n freq frequency total")
PERIOD = _set("year yr quarter q qtr period cycle round month fy semester term")
OF_A_PERIOD = _set(
    "fiscal financial calendar academic review promotion decision snapshot reporting effective date"
)
POOL = _set("department dept position division team unit site location region office function faculty school")
LADDER = _set("rank grade level band seniority title role")
RECORD = _set(
    "rating performance productivity potential kpi kpis score exam tenure service experience years months education "
    "degree gpa projects papers publications citations awards trainings"
)
OF_A_RECORD = _set(
    "job current last previous prior year annual overall pay career of in at for no number won highest"
)


def is_negated(text: str) -> bool:
    return bool(header_words(text) & NEGATION)


def says_yes(value: str) -> bool:
    """Beyond doubt: "Promoted" does, and "Promoted (acting)" does not."""
    words = header_words(value)
    return (
        meaning(value) == "yes" or key(value) in ("x", "✓", "✔") or (len(words) == 1 and words <= _MEANS_YES)
    )


def says_selected(value: str) -> bool:
    """As `says_yes`, but not for an earlier step such as "Eligible"."""
    return says_yes(value) and not header_words(value) & (EARLIER_STEP - {"approved", "pass", "passed"})


def may_say_yes(value: str) -> bool:
    return says_yes(value) or (bool(header_words(value) & _MEANS_YES) and not is_negated(value))


def says_no(value: str) -> bool:
    words = header_words(value)
    return meaning(value) == "no" or (is_negated(value) and words <= NEGATION | _MEANS_YES)


def says_withdrawn(value: str) -> bool:
    return bool(re.search(r"\bwithdr[ae]w", key(value)))
