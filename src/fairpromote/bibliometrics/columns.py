"""The names of the features. The `impact` predictor imports this on every run, so it stays light."""

KEY_FEATURES = ("key_citations", "key_citations_this_year", "key_citations_last_year")
AUTHOR_FEATURES = (
    "h_index",
    "h_index_change",
    "citations",
    "citations_this_year",
    "citations_last_year",
    *KEY_FEATURES,
    "citations_per_paper",
    "citations_per_paper_change",
    "citations_per_year",
    "citations_per_year_rank",
    "max_citations",
    "papers",
    "recent_papers",
    "career_age",
    "recent_coauthors",
    "pagerank",
    "weighted_pagerank",
)
VENUE_MEASURES = (
    "h_index",
    "h_index_change",
    "citations_per_paper",
    "citations_per_paper_change",
    "papers",
    "papers_change",
    "rank",
    "max_citations",
)
VENUE_FEATURES = tuple(
    f"venue_{name}_{summary}" for name in VENUE_MEASURES for summary in ("mean", "min", "max")
)
PAPER_FEATURES = (*AUTHOR_FEATURES, "venues", *VENUE_FEATURES)
"""The 44 of Weihs and Etzioni (2017)."""
MOMENTUM_FEATURES = (
    "papers_this_year",
    "papers_in_5_years",
    "idle_years",
    "recent_paper_citations",
    "papers_still_cited",
    "papers_above_h",
    "projected_h_index",
)
"""Beyond those: whether a career is moving, and how near the h-index is to its next step."""
FEATURES = (*PAPER_FEATURES, *MOMENTUM_FEATURES)
HISTORY_FEATURES = (
    "h_index_change",
    "citations_this_year",
    "citations_last_year",
    *KEY_FEATURES,
    "citations_per_paper_change",
    "papers_still_cited",
    "projected_h_index",
)
"""These need to know when each citation came, which an export does not say."""
CORPUS_FEATURES = ("citations_per_year_rank", "pagerank", "weighted_pagerank", *VENUE_FEATURES)
"""These compare an author with a whole field, of which an export is only a slice."""
EXPORT_FEATURES = tuple(name for name in FEATURES if name not in (*HISTORY_FEATURES, *CORPUS_FEATURES))
YEARS_AWAY = "years_away"
"""Written beside the features where a roster has career breaks. It is no feature."""

FUTURE = "future_"
TARGETS = (f"{FUTURE}h_index", f"{FUTURE}citations")
