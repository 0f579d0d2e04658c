"""The recommendation among systems, in words."""

from typing import Any

from fairpromote.report.words.numbers import percent, some

_WHY = {
    "as_it_is": "It meets the policy already, and nothing compared is clearly better.",
    "only_one": "It is the only system that reads nobody's group, meets the policy and can be followed.",
    "least_cost": "Of the systems that read nobody's group and meet the policy, it gives up the fewest successes.",
    "fewest_changes": "Of the systems that read nobody's group and meet the policy, it changes the fewest decisions.",
    "group_aware_only": "It reads a person's group, on the stated basis. No group-blind system will do.",
    "none_passes": "No system compared meets the policy.",
    "all_ruled_out": "No system that meets the policy can be followed.",
    "needs_basis": "Only systems that read a person's group meet the policy, and it states no `group_aware_basis`.",
}


def recommendation(comparison: dict[str, Any]) -> str:
    label = comparison["recommendation"]["label"]
    return f"Recommended: {label or 'none'}. {reason(comparison)}"


def reason(comparison: dict[str, Any]) -> str:
    advice, rows = comparison["recommendation"], {row["label"]: row for row in comparison["systems"]}
    said, chosen, base = [_WHY[advice["why"]]], rows.get(advice["label"]), rows[comparison["compared_with"]]
    if advice["why"] == "all_ruled_out":
        said += [
            f"{some([f'{label} {ruled_out(row)}' for label, row in rows.items() if row['ruled_out']], 3)}."
        ]
    if advice["why"] in ("none_passes", "needs_basis") and not comparison["skipped"]:
        said.append("`--all-mitigations` tries the other repairs that read nobody's group.")
    if chosen and chosen is not base and chosen["success_cost"] is not None:
        cost = chosen["success_cost"]
        said.append(
            f"At the same number of seats it finds {percent(abs(cost))} {'fewer' if cost > 0 else 'more'} successes."
        )
    if "randomised" in advice["cautions"]:
        said.append("It is randomised: two equal candidates can get different answers.")
    if "seats_differ" in advice["cautions"] and chosen and None not in (chosen["selected"], base["selected"]):
        said.append(
            f"It selects {chosen['selected']:,} people, where {base['label']} selects {base['selected']:,}."
        )
    return " ".join(said)


def ruled_out(row: dict[str, Any]) -> str:
    """What follows the label of a system that passes, and is still not to be recommended."""
    return {
        "lottery": f"leaves {percent(row['lottery_share'], 0)} of the seats to a lottery",
        "cost": f"gives up {percent(row['success_cost'])} of the successes, above `max_cost`",
        "yardstick": "only changes the yardstick, and nobody's treatment",
        "extreme": f"selects almost {row['selects_almost'] or 'everybody or nobody'}",
    }[row["ruled_out"]]
