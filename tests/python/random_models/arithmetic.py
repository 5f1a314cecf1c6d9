"""Elementwise steps."""

import math

import numpy as np
from onnx import TensorProto

from .builder import ONE, Size, Tensor, step


def broadcastable(g, x):
    """A shape that broadcasts to that of `x`."""
    return [size if g.chance(0.6) else ONE for size in x.shape[g.pick([0, g.rng.randint(0, x.rank)]) :]]


def coefficient(g, x):
    """A constant that is not zero and broadcasts with `x`, and the shape of the result."""
    shape = [size.fixed or 1 for size in broadcastable(g, x)] if g.chance() else [1] * g.pick([0, 0, 1, x.rank + 1])
    choices = g.pick([[1], [-1], [0.5], [2], [0.5, 2, -1.5, 1, 3]])
    return g.constant(g.values.choice(choices, shape)), [ONE] * (len(shape) - x.rank) + x.shape


@step(4)
def unary(g, x):
    op = g.pick(["Neg", "Neg", "Abs", "Relu", "Relu", "Identity", "Dropout", "Tanh", "Sigmoid", "Erf", "LeakyRelu"])
    return Tensor(g.node(op, x), x.shape, x.exact and op in ("Neg", "Abs", "Relu", "Identity", "Dropout"))


@step(1)
def clip(g, x):
    bounds = g.pick([(0, 6), (-1, 1), (0.5, 1), (-3, -1), (1, -1), (0, None), (None, 1), (0, math.inf)])
    if g.chance():
        return x.moved(g.node("Clip", x, *("" if limit is None else g.constant(limit) for limit in bounds)))
    low, high = (g.constant(limit or 0) for limit in bounds)
    return x.moved(g.node("Min", g.node("Max", x, low), high))


@step(7)
def with_constant(g, x):
    op, (constant, shape) = g.pick(["Add", "Sub", "Mul", "Mul", "Div"]), coefficient(g, x)
    if op != "Div" and g.chance(0.2):
        constant = g.node("Mul", constant, g.constant(0))
    return Tensor(g.node(op, *[x, constant][:: 1 if op == "Div" else g.pick([1, -1])]), shape)


@step(1)
def near_identity(g, x):
    """The effect of a constant near 0 or 1 is enlarged, so that dropping it shows."""
    if not x.exact:
        return None
    if g.chance():
        change = g.node("Sub", g.node(g.pick(["Mul", "Div"]), x, g.constant(1 + 2**-17)), x)
        return Tensor(g.node("Mul", g.node("Sign", change), x), x.shape)
    return Tensor(g.node("Sign", g.node(g.pick(["Add", "Sub"]), x, g.constant(1e-12))), x.shape)


@step(5)
def binary(g, x):
    other = g.like(broadcastable(g, x), x)
    if g.chance(0.3) and other.rank:
        other = other.moved(g.node("Expand", other, g.node("Shape", x)), x.shape)
    elif g.chance(0.3) and x.rank > 1:
        other = g.like(x.shape[::-1], x)
        other = other.moved(g.node("Transpose", other), x.shape)
    op = g.pick(["Add", "Add", "Sub", "Mul", "Max", "Min", "Sum"])
    return Tensor(g.node(op, *[x, other][:: g.pick([1, -1])]), x.shape)


@step(1)
def with_size(g, x):
    if not x.rank:
        return None
    size = g.node("Cast", g.scalar_size(g.pick(x.shape), x), to=TensorProto.FLOAT)
    size = g.pick([lambda: size, lambda: g.node("Sqrt", size), lambda: g.node("Div", size, g.constant(2))])()
    return Tensor(g.node(g.pick(["Mul", "Add"]), x, size), x.shape)


def size_formula(g, x, depth):
    """The name of an int64 scalar that is computed from sizes, and its value."""
    if not depth:
        size = g.pick([*x.shape, *x.shape, Size.of(g.pick([1, 2, 5]))])
        return g.scalar_size(size, x), size
    (a, left), (b, right) = size_formula(g, x, depth - 1), size_formula(g, x, g.rng.randrange(depth))
    if g.chance(0.3):
        divisor, (op, rounding) = (
            g.pick([2, 3, 4]),
            g.pick([("Floor", math.floor), ("Ceil", math.ceil), ("Identity", int)]),
        )
        quotient = g.node("Div", g.node("Cast", a, to=TensorProto.FLOAT), g.constant(divisor))
        return g.node("Cast", g.node(op, quotient), to=TensorProto.INT64), Size(rounding(n / divisor) for n in left)
    if g.chance(0.15):
        return g.node("Where", g.node("Less", a, b), b, a), left.map(max, right)
    ops = {"Add": int.__add__, "Sub": int.__sub__, "Mul": int.__mul__}
    if g.opset >= 12:
        ops |= {"Min": min, "Max": max}
    if g.chance():
        divisor = g.pick([2, 3, -2])
        b, right, ops = g.ints(divisor), Size.of(divisor), {"Div": lambda a, b: int(a / b), "Mod": int.__mod__}
    op = g.pick(list(ops))
    return g.node(op, a, b), left.map(ops[op], right)


@step(3)
def computed_range(g, x):
    (start, first), (limit, last) = size_formula(g, x, g.pick([0, 1])), size_formula(g, x, g.pick([1, 2, 3]))
    if g.chance():
        start, first = g.ints(0), Size.of(0)
    delta = g.pick([1, 1, 2, -1])
    count = first.map(lambda a, b: len(range(a, b, delta)), last)
    numbers = g.node("Cast", g.node("Range", start, limit, g.ints(delta)), to=TensorProto.FLOAT)
    return Tensor(numbers, [count], exact=True) if 0 < max(count) < 100 else None


@step(2)
def casts(g, x):
    lossy = [TensorProto.FLOAT16, TensorProto.INT32, TensorProto.INT64, TensorProto.BOOL] if x.exact else []
    name = x.name
    for to in [*(g.pick([TensorProto.FLOAT, TensorProto.DOUBLE, *lossy]) for _ in range(2)), TensorProto.FLOAT]:
        name = g.node("Cast", name, to=to)
    # ONNX Runtime removes Casts that cancel, and forgets the subgraphs that use them.
    return x.moved(g.node("Identity", name))


@step(2)
def where(g, x):
    other = g.like(broadcastable(g, x), x)
    if x.exact and g.chance():
        mask = g.node(g.pick(["Less", "Greater", "Equal"]), x, g.constant(0.5))
    elif g.chance():
        mask = g.node(g.pick(["Less", "Greater", "Equal"]), size_formula(g, x, 1)[0], g.ints(g.pick([-1, 0, 1, 4])))
    else:
        mask = g.constant(np.full([size.fixed or 1 for size in broadcastable(g, x)], g.chance()), bool)
    for _ in range(g.pick([0, 0, 1, 2])):
        op = g.pick(["Not", "Not", "And", "Or"])
        mask = g.node(op, mask, *([] if op == "Not" else [g.constant(g.chance(), bool)]))
    return Tensor(g.node("Where", mask, *[x, other][:: g.pick([1, -1])]), x.shape, x.exact and other.exact)


def nearly(g, number):
    """Mostly the constant of a pattern, and sometimes one that must not pass for it."""
    return g.constant(number * g.pick([1] * 7 + [1.1]))


@step(3)
def activation(g, x):
    kind = g.pick(["erf", "tanh", "hard", "swish", "power"])
    if kind == "power":
        return Tensor(
            g.node("Pow", g.node("Add", g.node("Abs", x), g.constant(1)), g.constant(g.pick([1, 2, 0.5, -1]))), x.shape
        )
    if kind == "swish":
        return Tensor(g.node("Mul", x, g.node("Sigmoid", x)), x.shape)
    if kind == "hard":
        gate, scale = g.node("Clip", g.node("Add", x, nearly(g, 3)), g.constant(0), nearly(g, 6)), 1 / 6
    else:
        if kind == "erf":
            curve = g.node("Erf", g.node("Div", x, nearly(g, math.sqrt(2))))
        else:
            cubic = g.node("Add", x, g.node("Mul", g.node("Pow", x, g.constant(3)), nearly(g, 0.044715)))
            curve = g.node("Tanh", g.node("Mul", cubic, nearly(g, math.sqrt(2 / math.pi))))
        gate, scale = g.node("Add", curve, nearly(g, 1)), 0.5
    first, second, third = g.rng.sample([x, gate, nearly(g, scale)], 3)
    return Tensor(g.node("Mul", g.node("Mul", first, second), third), x.shape)
