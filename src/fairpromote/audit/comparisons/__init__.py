"""The numbers of findings, as arrays with a column for each group and a row for each pool or period."""
