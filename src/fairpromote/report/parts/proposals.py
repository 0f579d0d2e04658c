"""The one system that a mitigation offers for adoption, as policy text to paste."""

import io
from collections.abc import Iterator
from typing import Any

from fairpromote.report.blocks import Block, Listing, Part, Remarks, Room, section_part
from fairpromote.report.view import View


def proposal_parts(view: View, room: Room) -> Iterator[Part]:
    for system in view.systems:
        if (proposal := system.proposal) is None:
            continue
        title = "The system to adopt" if proposal.meets_policy else "The nearest system found"
        blocks: list[Block] = [Remarks(proposal.notes)]
        if proposal.policy:
            use = (
                "Paste this into the policy in place of its own keys. It then needs no mitigation."
                if proposal.meets_policy
                else "It does not meet the policy."
            )
            blocks += [use, Listing(_as_yaml(proposal.policy))]
        yield Part(f"{title}: {system.label}", blocks)
        yield from (section_part(section, room) for section in proposal.sections)


def _as_yaml(keys: Any) -> str:
    from ruamel.yaml import YAML

    from fairpromote.report.formats.json import to_plain

    yaml, out = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = False, 200
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(to_plain(keys), out)
    return out.getvalue().rstrip("\n")
