"""Steps of several nodes that rewrites look for, with variations that they must tell apart."""

import numpy as np
from onnx import TensorProto

from .arithmetic import coefficient, nearly
from .builder import ONE, Tensor, product, step
from .layers import linear, reduce, window
from .movement import (
    END,
    concat,
    expand,
    gather,
    merge_axes,
    pad,
    reshape_to,
    slice_axes,
    split_axis,
    squeeze,
    transpose,
    unsqueeze,
)

VIEWS = [merge_axes, split_axis, transpose, transpose, squeeze, unsqueeze]


def scaled(g, x):
    constant, shape = coefficient(g, x)
    return Tensor(g.node(g.pick(["Mul", "Mul", "Add", "Sub", "Div"]), x, constant), shape)


@step(8)
def pair(g, x):
    """Steps that may merge."""
    chains = [
        [slice_axes, slice_axes],
        [concat, g.pick([slice_axes, gather, concat])],
        [pad, g.pick([pad, slice_axes, window])],
        [g.pick([expand, transpose]), scaled, g.pick([*VIEWS, reductions])],
        [scaled, scaled, g.pick([linear, window, scaled])],
        g.rng.choices(VIEWS, k=5),
    ]
    y = x
    for function in g.pick(chains):
        mark = len(g.nodes)
        if z := function(g, y):
            y = z
        else:
            del g.nodes[mark:]
    return None if y is x else y


@step(3)
def reductions(g, x):
    if not x.rank or not min(product(x.shape)):
        return None
    op, kind = g.pick(["ReduceSum", "ReduceMean", "ReduceMax"]), g.pick(["twice", "view", "mean", "norm"])
    for _ in range(2 if kind == "twice" and x.rank > 2 else 1):
        axes, keep = g.pick([[x.rank - 1], g.axes(x.rank, 1 if kind == "twice" else 2)]), g.pick([0, 1])
        shape = [ONE if a in axes else size for a, size in enumerate(x.shape) if keep or a not in axes]
        if kind == "norm":
            return Tensor(g.node("Sqrt", reduce(g, "ReduceSum", g.node("Mul", x, x), axes, keep)), shape)
        if kind == "mean":
            size = x.shape[axes[0]]
            count = g.node("Cast", g.scalar_size(size, x), to=TensorProto.FLOAT)
            return Tensor(g.node("Div", reduce(g, "ReduceSum", x, axes, keep), count), shape)
        x = Tensor(reduce(g, op, x, axes, keep), shape)
    return g.pick([squeeze, unsqueeze])(g, x) if kind == "view" else x


@step(1)
def average(g, x):
    terms = [g.node("Div", term, nearly(g, 3)) for term in (x, g.like(x.shape, x), g.node("Abs", x))]
    return Tensor(g.node("Add", g.node("Add", *terms[:2]), terms[2]), x.shape)


@step(1)
def leaky(g, x):
    slope = g.node("Mul", x, g.constant(g.pick([0.1, 2, -1, 0])))
    if g.chance():
        return Tensor(g.node(g.pick(["Max", "Min"]), x, slope), x.shape)
    mask = g.node(g.pick(["Greater", "Less"]), *[x, g.constant(0)][:: g.pick([1, -1])])
    return Tensor(g.node("Where", mask, *[x, slope][:: g.pick([1, -1])]), x.shape)


@step(2)
def projections(g, x):
    if x.rank < 2 or not (depth := x.shape[-1].fixed):
        return None
    query, key, value = (g.node("MatMul", x, g.weight(depth, 4)) for _ in range(3))
    if g.chance():
        query, key, value = (g.node("Add", part, g.weight(4)) for part in (query, key, value))
    key = g.node("Transpose", key, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])
    scores = g.node("MatMul", g.node("Mul", query, g.constant(0.5)) if g.chance() else query, key)
    scores = g.node("Tanh", g.node("Div", scores, g.constant(8)))
    return Tensor(g.node("MatMul", scores, value), x.resized(x.rank - 1, 4))


@step(1)
def rotary(g, x):
    if not x.rank or not (width := x.shape[-1].fixed) or width < 2:
        return None
    table, cut, terms = g.like(x.shape[g.pick([-1, -2]) :], x), g.ints([width // 2]), []
    for part in (x, g.node("Abs", x)):
        low, high = (g.node("Slice", part, *ends, g.ints([-1])) for ends in [(g.ints([0]), cut), (cut, g.ints([END]))])
        terms.append(g.node("Mul", g.node("Concat", g.node("Neg", high), low, axis=-1), table))
    return Tensor(g.node("Sub", *terms), x.shape)


@step(2)
def flat_product(g, x):
    if x.rank < 3 or not (depth := x.shape[-1].fixed):
        return None
    count = g.scalar_size(x.shape[0], x)
    for size in x.shape[1:-1]:
        count = g.node("Mul", count, g.scalar_size(size, x))
    if not (rows := reshape_to(g, x, [count, depth], [product(x.shape[:-1]), x.shape[-1]])):
        return None
    y = Tensor(g.node("Gemm", rows, g.weight(depth, 3), g.constant([g.pick([0, 1])] * 3)), rows.resized(1, 3))
    shape = x.resized(x.rank - 1, 3)
    return reshape_to(g, y, shape, shape)


@step(2)
def heads(g, x):
    if not x.rank or (width := x.shape[axis := g.axis(x)].fixed) not in (4, 6):
        return None
    parts = g.with_list("Split", x, "split", [width // 2] * 2, axis=axis, results=2)
    if g.chance(0.3):
        inner = g.with_list("Split", parts[0], "split", [1, width // 2 - 1], axis=axis, results=2)
        return x.moved(g.node("Concat", inner[1], parts[1], g.node("Neg", inner[0]), axis=axis))
    function, state, results = g.pick(VIEWS), g.rng.getstate(), []
    for part in parts:
        g.rng.setstate(state)
        results.append(function(g, x.moved(part, x.resized(axis, width // 2))))
    if None in results or results[0].shape != results[1].shape:
        return None
    return Tensor(g.node("Sub", *results), results[0].shape)


@step(1)
def look_up(g, x):
    if not x.rank or not (rows := min(x.shape[0])):
        return None
    indices = g.values.integers(-rows, rows, g.pick([[2, 1], [1], [2, 2, 1]]))
    return x.moved(g.node("GatherND", x, g.ints(indices)), [*indices.shape[:-1], *x.shape[1:]])


@step(1)
def embed(g, x):
    if not x.exact:
        return None
    indices = g.node("Cast", g.node("Clip", x, g.constant(-2), g.constant(2)), to=TensorProto.INT64)
    rows = g.node("Gather", g.constant(g.values.integers(0, 9, [3, 2]), g.pick([np.int32, np.float64])), indices)
    wide = g.node("CastLike", rows, x) if g.opset >= 15 else g.node("Cast", rows, to=TensorProto.FLOAT)
    return Tensor(wide, [*x.shape, 2])


@step(1)
def image_affine(g, x):
    if x.rank != 4 or not (channels := x.shape[1].fixed):
        return None
    return Tensor(g.node("Add", g.node("Mul", x, g.weight(channels, 1, 1)), g.weight(1, channels, 1, 1)), x.shape)


@step(2)
def integers(g, x):
    """Integer division and narrow types round where floats do not."""
    if not x.exact:
        return None
    dtype, to = g.pick([(np.int32, TensorProto.INT32), (np.int64, TensorProto.INT64)])
    y = g.node("Cast", g.node("Mul", x, g.constant(8)), to=to)
    for _ in range(g.rng.randint(1, 4)):
        op = g.pick(["Add", "Sub", "Mul", "Div", "Mod", "Neg", "Abs"])
        y = g.node(op, y, *([] if op in ("Neg", "Abs") else [g.constant(g.pick([1, -1, 2, 3, -3]), dtype)]))
    return x.moved(g.node("Cast", y, to=TensorProto.FLOAT))


@step(2)
def select_by_data(g, x):
    """Sizes that depend on data. They are summed away, since the builder cannot know them."""
    if not x.exact or not x.rank:
        return None
    flat = g.node("Reshape", x, g.ints([-1]))
    positions = g.node("NonZero", g.node("Greater", flat, g.constant(g.pick([0, 1.5]))))
    chosen = g.node("Gather", flat, g.with_list("Squeeze", positions, "axes", [0]))
    count = g.node("Gather", g.node("Shape", g.pick([chosen, positions])), g.ints(-1))
    weights = g.node("Cast", g.node("Range", g.ints(0), count, g.ints(1)), to=TensorProto.FLOAT)
    column = g.node("Reshape", g.node("Mul", chosen, weights), g.vector(g.pick([[-1, 1], [count, 1]]), x))
    total = reduce(g, "ReduceSum", column, [0, 1], 0)
    return Tensor(g.node("Add", x, g.node("Tanh", total)), x.shape)
