"""Steps that move elements."""

import numpy as np
from onnx import TensorProto, numpy_helper

from .builder import ONE, Size, Tensor, product, step

END = 2**63 - 1


def reshape_to(g, x, entries, shape):
    """`entries` say how to compute each size of `shape`. Some become 0 or -1."""
    entries, allow_zero = list(entries), g.opset >= 14 and g.chance(0.25)
    if not allow_zero and not min(product(shape)):
        return None
    for axis, size in enumerate(shape[: x.rank]):
        if size == x.shape[axis] and not allow_zero and g.chance(0.25):
            entries[axis] = 0
    if entries and min(product(shape)) > 0 and g.chance(0.4):
        entries[g.rng.randrange(len(entries))] = -1
    attributes = {"allowzero": 1} if allow_zero else {}
    return x.moved(g.node("Reshape", x, g.vector(entries, x), **attributes), shape)


@step(4)
def merge_axes(g, x):
    if x.rank < 2:
        return None
    axis = g.rng.randrange(x.rank - 1)
    before, pair, after = x.shape[:axis], x.shape[axis : axis + 2], x.shape[axis + 2 :]
    merged = g.node("Mul", *(g.scalar_size(size, x) for size in pair))
    return reshape_to(g, x, [*before, merged, *after], [*before, product(pair), *after])


@step(4)
def split_axis(g, x):
    if not x.rank:
        return None
    axis = g.axis(x)
    size, known = x.shape[axis], [size for other in g.tensors for size in other.shape]
    factor = g.pick([f for f in [ONE, Size.of(2), Size.of(3), *known] if min(f) and size // f * f == size])
    rest = g.node("Div", g.scalar_size(size, x), g.scalar_size(factor, x))
    order = g.pick([1, -1])
    entries, shape = (
        [*x.shape[:axis], *[part, factor][::order], *x.shape[axis + 1 :]] for part in (rest, size // factor)
    )
    return reshape_to(g, x, entries, shape)


@step(3)
def reshape_like(g, x):
    other = g.pick([other for other in [x, *g.tensors] if product(other.shape) == product(x.shape)])
    if min(product(x.shape)) and g.chance(0.3):
        return x.moved(g.node("Reshape", x, g.node("Shape", other)), other.shape)
    shape = other.shape if g.chance() else g.rng.sample(x.shape, x.rank)
    return reshape_to(g, x, shape, shape)


@step(1)
def flatten(g, x):
    axis = g.rng.randint(0, x.rank)
    return x.moved(g.node("Flatten", x, axis=axis), [product(x.shape[:axis]), product(x.shape[axis:])])


@step(3)
def unsqueeze(g, x):
    rank = x.rank + g.pick([1, 1, 2])
    axes, sizes = g.rng.sample(range(rank), rank - x.rank), iter(x.shape)
    name = g.with_list("Unsqueeze", x, "axes", [g.signed(axis, rank) for axis in axes])
    return x.moved(name, [ONE if axis in axes else next(sizes) for axis in range(rank)])


@step(4)
def squeeze(g, x):
    axes = [axis for axis in range(x.rank) if x.shape[axis] == ONE and g.chance(0.8)]
    if not axes:
        return None
    shape = [size for axis, size in enumerate(x.shape) if axis not in axes]
    if not any(1 in size for size in shape) and g.chance(0.2):
        return x.moved(g.node("Squeeze", x), shape)
    return x.moved(g.with_list("Squeeze", x, "axes", [g.signed(axis, x.rank) for axis in axes]), shape)


@step(7)
def transpose(g, x):
    if x.rank < 2:
        return None
    if g.chance(0.1):
        return x.moved(g.node("Transpose", x), x.shape[::-1])
    last_two = [*range(x.rank - 2), x.rank - 1, x.rank - 2]
    perm = last_two if g.chance(0.3) else g.rng.sample(range(x.rank), x.rank)
    return x.moved(g.node("Transpose", x, perm=perm), [x.shape[axis] for axis in perm])


@step(3)
def expand(g, x):
    known = [Size.of(2), ONE, *(size for other in g.tensors for size in other.shape)]
    own = [ONE] * g.pick([0, 0, 1]) + x.shape
    shape = [g.pick(known) if size == ONE else size for size in own]
    entries = [1 if size == old and g.chance() else size for size, old in zip(shape, own, strict=True)]
    if not entries or g.chance():
        return x.moved(g.node("Expand", x, g.vector(entries, x)), shape)
    # PyTorch writes -1 for a size that stays, and replaces it by 1.
    target = g.vector([-1 if entry == 1 else entry for entry in entries], x)
    ones = g.node("ConstantOfShape", g.node("Shape", target), value=numpy_helper.from_array(np.array([1], np.int64)))
    stays = g.node("Equal", target, g.node("Mul", ones, g.ints(-1)))
    return x.moved(g.node("Expand", x, g.node("Where", stays, ones, target)), shape)


@step(1)
def tile(g, x):
    repeats = [g.pick([ONE, ONE, Size.of(2), g.pick(x.shape)]) for _ in x.shape]
    shape = [size * count for size, count in zip(x.shape, repeats, strict=True)]
    return x.moved(g.node("Tile", x, g.vector(repeats, x)), shape) if x.rank else None


def bound(g, x, axis):
    """An entry of a Slice's starts or ends, and its value."""
    if g.chance(0.7):
        number = g.pick([0, 0, 1, 1, 2, 3, -1, -2, 100, -100])
        return number, Size.of(number)
    size, number = g.pick([x.shape[axis], g.pick(x.shape)]), g.pick([1, 2, 3])
    op, value = g.pick([("Sub", size - number), ("Div", size // number), ("Add", size + number), ("Mul", size)])
    if op == "Mul":
        number = g.pick([1, -1])
        value = size * number
    return g.node(op, g.scalar_size(size, x), g.ints(number)), value


@step(6)
def slice_axes(g, x):
    if not x.rank:
        return None
    axes, shape, rows = g.axes(x.rank), list(x.shape), []
    for axis in axes:
        stride = g.pick([1, 1, 1, 1, 2, -1, -2])
        first, last = (0, END) if stride > 0 else (-1, -END)
        (start, starts), (end, ends) = (bound(g, x, axis) if g.chance() else (to, Size.of(to)) for to in (first, last))
        if stride < 0 and min(starts + shape[axis]) < 0:
            return None
        shape[axis] = Size(len(range(size)[a:b:stride]) for size, a, b in zip(shape[axis], starts, ends, strict=True))
        rows.append((start, end, g.signed(axis, x.rank), stride))
    operands = [g.vector(list(column), x) for column in zip(*rows, strict=True)]
    if all(row[3] == 1 for row in rows) and g.chance():
        operands.pop()
    return x.moved(g.node("Slice", x, *operands), shape) if min(product(shape)) or g.chance(0.1) else None


@step(3)
def split_and_join(g, x):
    if not x.rank or min(x.shape[axis := g.axis(x)]) < 2:
        return None
    size = x.shape[axis]
    cut = Size.of(g.rng.randint(1, min(size) - 1))
    if size // 2 * 2 == size and g.chance():
        cut, count = size // 2, {"num_outputs": 2} if g.opset >= 18 else {}
        names = g.node("Split", x, axis=g.signed(axis, x.rank), results=2, **count)
    elif size.fixed and g.chance():
        names = g.with_list("Split", x, "split", [cut.fixed, (size - cut).fixed], axis=axis, results=2)
    else:
        spans = [(0, cut.fixed), (cut.fixed, g.pick([END, size]))]
        names = [g.node("Slice", x, g.ints([a]), g.vector([b], x), g.ints([axis])) for a, b in spans]
    parts = [x.moved(name, x.resized(axis, part)) for name, part in zip(names, [cut, size - cut], strict=True)]
    if g.chance(0.3):
        return g.pick(parts)
    if g.chance():
        parts[1] = parts[1].moved(g.node("Neg", parts[1]))
    return x.moved(g.node("Concat", *parts[:: g.pick([1, -1])], axis=axis))


@step(4)
def concat(g, x):
    if not x.rank:
        return None
    axis = g.axis(x)
    sizes = [x.shape[axis], g.pick(x.shape), *map(Size.of, [0, 1, 2])]
    parts = [x, *(g.like(x.resized(axis, g.pick(sizes)), x) for _ in range(g.pick([0, 1, 1, 1, 2])))]
    g.rng.shuffle(parts)
    total = sum((part.shape[axis] for part in parts), start=Size.of(0))
    name = g.node("Concat", *parts, axis=g.signed(axis, x.rank))
    return Tensor(name, x.resized(axis, total), all(part.exact for part in parts))


@step(3)
def pad(g, x):
    if not x.rank or not min(product(x.shape)):
        return None
    mode, shape, pads = g.pick(["constant"] * 4 + ["edge", "reflect"]), list(x.shape), [0] * (2 * x.rank)
    for axis in [2, 3] if x.rank == 4 and g.chance() else g.axes(x.rank):
        amounts = [0, 1, 1, 2, -1] if mode == "constant" else [0, 1]
        if min(shape[axis]) < 2:
            amounts = [0] if mode == "reflect" else [0, 1]
        pads[axis], after = g.pick(amounts), g.pick(amounts)
        pads[axis + x.rank] = after
        if mode == "constant" and g.chance(0.2):
            # Up to a multiple of 4.
            four, after = g.ints(4), Size(-size % 4 for size in shape[axis])
            excess = g.node("Mod", g.scalar_size(shape[axis], x), four)
            pads[axis + x.rank] = g.node("Mod", g.node("Sub", four, excess), four)
        shape[axis] = shape[axis] + after + pads[axis]
    value = [g.constant(g.pick([0, 0, 1.5]))] if g.chance() else []
    return x.moved(g.node("Pad", x, g.vector(pads, x), *value, mode=mode), shape)


def ramp(g, x, size):
    return g.node("Range", g.ints(0), g.scalar_size(size, x), g.ints(1))


@step(4)
def gather(g, x):
    if not x.rank or not (least := min(x.shape[axis := g.axis(x)])):
        return None
    if g.chance(0.25):
        size = g.pick([size for size in x.shape if min(x.shape[axis] - size) >= 0])
        indices, shape = ramp(g, x, size), [size]
    elif g.chance(0.15):
        indices, shape = g.node("Sub", g.scalar_size(x.shape[axis], x), g.ints(1)), []
    else:
        start = g.rng.randrange(-least, least)
        run = list(range(start, min(start + 3, least), g.pick([1, 1, 2])))
        values = g.pick([start, [start], run, run[::-1], [run]])
        indices, shape = g.constant(values, g.pick([np.int64, np.int32])), np.shape(values)
    name = g.node("Gather", x, indices, axis=g.signed(axis, x.rank))
    return x.moved(name, [*x.shape[:axis], *shape, *x.shape[axis + 1 :]])


@step(1)
def scatter_rows(g, x):
    if not x.rank:
        return None
    count = g.pick([size for size in [ONE, *x.shape] if min(x.shape[0] - size) >= 0])
    updates = g.like(x.resized(0, count), x)
    indices = g.with_list("Unsqueeze", ramp(g, x, count), "axes", [-1])
    return Tensor(g.node("ScatterND", x, indices, updates), x.shape, x.exact and updates.exact)


@step(2)
def causal_mask(g, x):
    if x.rank < 2:
        return None
    rows = g.with_list("Unsqueeze", ramp(g, x, x.shape[-2]), "axes", [1])
    columns = g.node("Add", ramp(g, x, x.shape[-1]), g.ints(g.pick([0, 1, -1])))
    mask = g.node(g.pick(["Less", "Greater", "Equal"]), *g.pick([(rows, columns), (columns, g.ints(g.pick([-1, 0])))]))
    if g.chance():
        return x.moved(g.node("Where", mask, x, g.constant(-2)))
    return x.moved(g.node("Mul", x, g.node("Cast", mask, to=TensorProto.FLOAT)))


@step(2)
def through_sequence(g, x):
    if not x.rank or not min(x.shape[axis := g.axis(x)]):
        return None
    if g.chance():
        items = [x, g.node("Neg", x), g.node("Abs", x)]
        sequence = g.node("SequenceConstruct", *items[:2])
        sequence = g.node("SequenceInsert", sequence, items[2], *g.pick([[], [g.ints(0)], [g.ints(-1)]]))
        shape, count = x.shape, Size.of(3)
        if g.chance(0.3):
            sequence, count = g.node("SequenceErase", sequence, *g.pick([[], [g.ints(1)]])), Size.of(2)
    else:
        keep, count = g.pick([0, 1]), x.shape[axis]
        sequence = g.node("SplitToSequence", x, axis=g.signed(axis, x.rank), keepdims=keep)
        shape = x.shape[:axis] + [ONE] * keep + x.shape[axis + 1 :]
    if g.chance():
        return Tensor(g.node("SequenceAt", sequence, g.ints(g.rng.randrange(-min(count), min(count)))), shape)
    new_axis = g.pick([0, 1]) if shape else 1
    axis = g.rng.randrange(len(shape) + new_axis)
    joined = [*shape[:axis], count if new_axis else count * shape[axis], *shape[axis + 1 - new_axis :]]
    return Tensor(g.node("ConcatFromSequence", sequence, axis=g.signed(axis, len(joined)), new_axis=new_axis), joined)
