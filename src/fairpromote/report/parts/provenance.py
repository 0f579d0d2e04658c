"""What a report was made from."""

from fairpromote.report.blocks import Part, Table
from fairpromote.report.view import View


def provenance_part(view: View) -> Part:
    facts = view.provenance.facts
    files = [("policy", facts["policy"]), ("data", facts["data"])]
    files += [("also read", file) for file in facts["other_files"]]
    rows = [(role, f"{file['file'] or 'given in Python'}, SHA-256 {file['sha256']}") for role, file in files]
    rows += [("sheet", sheet)] if (sheet := view.provenance.sheet.worksheet) else []
    rows += [
        ("system", view.gated.label),
        ("seed", str(facts["seed"])),
        ("date", facts["date"]),
        ("versions", ", ".join(f"{name} {version}" for name, version in facts["versions"].items())),
    ]
    return Part("Provenance", [Table("", ("item", "value"), rows)])
