"""Exports of Scopus, Web of Science and OpenAlex: a row for each paper, with its citations as of today."""
