"""Classes as boxes. A line of `boxes` holds a size, then the lowest and highest value of each column."""

from reticent.anonymity.local.kernel import Array, cell_cost, inner

SIZE = 0
EMPTY = 1 << 30


@inner
def clear(boxes: Array, line: int) -> None:
    boxes[line, SIZE] = 0
    for at in range(1, boxes.shape[1], 2):
        boxes[line, at], boxes[line, at + 1] = EMPTY, -1


@inner
def include(boxes: Array, line: int, codes: Array, row: int) -> None:
    boxes[line, SIZE] += 1
    for column in range(codes.shape[1]):
        code, at = codes[row, column], 1 + 2 * column
        boxes[line, at], boxes[line, at + 1] = min(boxes[line, at], code), max(boxes[line, at + 1], code)


@inner
def box_cost(tree: Array, boxes: Array, line: int) -> float:
    cost = 0.0
    if boxes[line, SIZE] > 0:
        for at in range(1, boxes.shape[1], 2):
            cost += cell_cost(tree, boxes[line, at], boxes[line, at + 1])
    return cost


@inner
def growth(tree: Array, boxes: Array, line: int, codes: Array, row: int, limit: float) -> float:
    """By how much the cost of each row of a class would rise with this one. Past `limit`, the answer is not exact."""
    rise = 0.0
    for column in range(codes.shape[1]):
        code, low, high = codes[row, column], boxes[line, 1 + 2 * column], boxes[line, 2 + 2 * column]
        if code < low or code > high:
            rise += cell_cost(tree, min(low, code), max(high, code)) - cell_cost(tree, low, high)
            if rise > limit:
                break
    return rise
