"""The factors' columns in words, for the reasons that a candidate is given."""

_WORDS = {
    "years_since_first_paper": "years since the first paper",
    "papers": "papers so far",
    "papers_this_year": "papers in the latest year",
    "papers_per_year": "papers a year",
    "papers_alpha": "growth of output (alpha)",
    "papers_last_5_years": "papers in the last 5 years",
    "papers_last_10_years": "papers in the last 10 years",
    "years_with_papers": "years with a paper",
    "citations": "citations so far",
    "citations_per_year": "citations a year",
    "citations_alpha": "growth of citations (alpha)",
    "citations_last_5_years": "citations in the last 5 years",
    "h_index": "h-index",
    "i10": "papers cited 10 times or more",
    "similarity_to_fellows": "nearness to Fellows among co-authors",
    "coauthors": "co-authors",
    "new_coauthors_last_5_years": "new co-authors in the last 5 years",
    "joint_papers": "joint papers",
    "fellows_within_1": "Fellows among co-authors",
    "fellows_within_2": "Fellows within 2 steps of co-authorship",
    "fellows_within_3": "Fellows within 3 steps of co-authorship",
    "papers_towards_fellows_1": "joint papers with Fellows",
    "papers_towards_fellows_2": "joint papers with Fellows or their co-authors",
    "papers_towards_fellows_3": "joint papers with people within 2 steps of a Fellow",
    "share_with_fellows": "share of joint papers that are with Fellows",
    "papers_with_new_fellows": "joint papers with Fellows of the last 5 years",
    "papers_of_coauthors": "co-authors' mean number of papers",
    "papers_over_field_mean": "papers as a multiple of the field's mean",
    "fellow_share_of_field": "share of Fellows in the field",
    "(employer)": "employer",
    "(gender)": "gender",
}


def words_for(feature: str) -> str | None:
    if feature.startswith("share_in_"):
        return f"share of papers in {feature.removeprefix('share_in_')}"
    return _WORDS.get(feature)
