"""Make a citation of some lines, and recognise those lines among their twins later."""

from t2a.memory.evidence.files import digest
from t2a.memory.evidence.text.quotes import places
from t2a.memory.evidence.text.sections import body_digest, neighbours, section_at, shared_neighbours
from t2a.memory.evidence.text.source import Source
from t2a.memory.model.citation import Citation


def located(citation: Citation, source: Source, line: int | None) -> Citation | None:
    """Record how a quote stands in its file. `line` chooses among twins; without it, all are cited."""
    found = []
    for in_comment, is_part in ((False, False), (False, True), (True, True)):  # The strictest reading first.
        reading = citation._replace(in_comment=in_comment, is_part=is_part)
        if spots := places(reading, source):
            found.append((reading, spots))
            if _distance(spots, line) == 0:
                break
    if not found:
        return None
    citation, spots = min(found, key=lambda pair: _distance(pair[1], line))
    lines = min(spots, key=lambda spot: _distance([spot], line))
    citation = citation._replace(line=lines.start + 1, times=len(spots), file_digest=digest(source.text))
    if spots[1:] and line is None:
        return citation
    sections = [section_at(source, spot.start) for spot in spots]
    section = sections[spots.index(lines)]
    return citation._replace(
        times_in_section=sum(each.name == section.name for each in sections),
        section=section.name,
        section_digest=body_digest(source, section),
        neighbours=neighbours(source, lines),
    )


def cited_lines(citation: Citation, source: Source) -> range | None:
    """Find the cited lines, if the file alone shows that they are there, and that no twin stands in."""
    spots = places(citation, source)
    if citation.section:
        spots = [spot for spot in spots if section_at(source, spot.start).name == citation.section]
    if len(spots) >= (citation.times_in_section or citation.times):
        return likeliest(citation, source, spots)
    if spots and citation.lead:  # 0.2 told twins apart by the text above them.
        with_lead = Citation(citation.path, citation.lead + citation.quote, is_part=True, in_comment=True)
        ends = {spot.stop for spot in places(with_lead, source)}
        return next((spot for spot in spots if spot.stop in ends), None)
    return None


def likeliest(citation: Citation, source: Source, spots: list[range]) -> range:
    return max(
        spots,
        key=lambda spot: (
            shared_neighbours(citation.neighbours, source, spot),
            -_distance([spot], citation.line),
        ),
    )


def new_context(citation: Citation, source: Source, lines: range) -> str:
    """Digest the function or section around the cited lines, if it has changed since they were cited."""
    if not citation.section_digest:
        return ""
    now = body_digest(source, section_at(source, lines.start))
    return "" if now == citation.section_digest else now


def _distance(spots: list[range], line: int | None) -> int:
    return min(abs(spot.start + 1 - line) for spot in spots) if line else 0
