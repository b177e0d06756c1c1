"""A picture of the objects as SVG: each parent to the left of the objects that refer to it."""

from collections import defaultdict, deque
from html import escape

from ontologiq.authoring.keys import foreign_keys
from ontologiq.model import Project

HEIGHT, GAP_X, GAP_Y, MARGIN = 54, 70, 28, 36
LETTER = 9  # The width of a character in a name, near enough.
LOOSE_COLUMNS = 4

_ARROW = (
    '<marker id="arrow" viewBox="0 0 10 10" refX="10" refY="5" markerWidth="7" markerHeight="7"'
    ' orient="auto"><path d="M0 0L10 5L0 10z"/></marker>'
)


def draw(project: Project) -> str:
    links = list(dict.fromkeys((key.child, key.parent) for key in foreign_keys(project)))
    width = max(170, max(map(len, project.objects), default=0) * LETTER + 28)
    places = {
        name: (MARGIN + column * (width + GAP_X), MARGIN + row * (HEIGHT + GAP_Y))
        for name, (column, row) in _grid(list(project.objects), links).items()
    }
    shapes = [_line(places[child], places[parent], width) for child, parent in links]
    for name, (x, y) in places.items():
        obj = project.objects[name]
        counts = (
            f"{len(obj.fields)} fields, {len(obj.actions)} action{'s' * (len(obj.actions) != 1)}"
        )
        shapes.append(
            f'<a href="#object-{escape(name)}">'
            f'<rect x="{x}" y="{y}" width="{width}" height="{HEIGHT}" rx="8"/>'
            f'<text x="{x + 14}" y="{y + 23}" class="name">{escape(name)}</text>'
            f'<text x="{x + 14}" y="{y + 42}">{counts}</text></a>'
        )
    right = max((x for x, _ in places.values()), default=0) + width + MARGIN
    bottom = max((y for _, y in places.values()), default=0) + HEIGHT + MARGIN
    size = f'width="{right}" height="{bottom}" viewBox="0 0 {right} {bottom}"'
    return f'<svg {size} aria-label="Objects and relations">{_ARROW}{"".join(shapes)}</svg>'


def _grid(names: list[str], links: list[tuple[str, str]]) -> dict[str, tuple[int, int]]:
    children = defaultdict(list)
    for child, parent in links:
        if child != parent:
            children[parent].append(child)
    has_parent = {child for each in children.values() for child in each}
    linked = [name for name in names if name in children or name in has_parent]
    places: dict[str, tuple[int, int]] = {}
    heights: dict[int, int] = defaultdict(int)
    # Objects in a circle all have parents, so the second half of the order starts those.
    for root in sorted(linked, key=has_parent.__contains__):
        waiting = deque([(root, 0, 0)])
        while waiting:
            name, column, level = waiting.popleft()
            if name not in places:
                row = max(level, heights[column])
                places[name], heights[column] = (column, row), row + 1
                waiting += [(child, column + 1, row) for child in children[name]]
    top = max(heights.values(), default=0)
    for index, name in enumerate([name for name in names if name not in places]):
        places[name] = (index % LOOSE_COLUMNS, top + index // LOOSE_COLUMNS)
    return places


def _line(child: tuple[int, int], parent: tuple[int, int], width: int) -> str:
    (x1, y1), (x2, y2) = child, parent
    middle = HEIGHT // 2
    if child == parent:
        path = f"M{x1 + width - 60} {y1}c0 -28 36 -28 36 0"
    elif x1 - x2 == width + GAP_X:
        bend, start, end = x1 - GAP_X // 2, y1 + middle, y2 + middle
        path = f"M{x1} {start}C{bend} {start} {bend} {end} {x2 + width} {end}"
    else:
        # Along the gaps between boxes, so that it never seems to end at another one.
        lane, side = y2 - GAP_Y // 2, x1 - GAP_X // 4
        path = f"M{x1} {y1 + middle - 10}H{side}V{lane}H{x2 + 30}V{y2}"
    return f'<path class="link" d="{path}" marker-end="url(#arrow)"/>'
