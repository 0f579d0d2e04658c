from fairpromote.report.blocks import Page, section_part
from fairpromote.report.formats.html import ROOM, document


def render_sections_page(title, sections):
    return document(title, [Page(title, [section_part(section, ROOM) for section in sections])])
