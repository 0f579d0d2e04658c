from fairpromote.report.batch import Batch
from fairpromote.report.blocks import section_part
from fairpromote.report.formats.terminal import ROOM, _part, print_batch


def print_report(results, console):
    print_batch(Batch.of([results]), console)


def section_parts(section):
    return _part(section_part(section, ROOM))
