"""Steps with weights, windows and reductions."""

from .builder import ONE, Size, Tensor, product, step


def reduce(g, op, x, axes, keepdims=1):
    return g.with_list(op, x, "axes", axes, since=13 if op == "ReduceSum" else 18, keepdims=keepdims)


@step(2)
def reduction(g, x):
    if not x.rank or not min(product(x.shape)):
        return None
    axes, keep = g.axes(x.rank), g.pick([0, 1])
    name = reduce(g, g.pick(["ReduceSum", "ReduceMean", "ReduceMax"]), x, [g.signed(a, x.rank) for a in axes], keep)
    return Tensor(name, [ONE if a in axes else size for a, size in enumerate(x.shape) if keep or a not in axes])


@step(1)
def softmax(g, x):
    if not x.rank:
        return None
    axis = g.signed(g.axis(x), x.rank)
    if g.chance():
        return Tensor(g.node(g.pick(["Softmax", "LogSoftmax"]), x, axis=axis), x.shape)
    powers = g.node("Exp", g.node("Sub", x, reduce(g, "ReduceMax", x, [axis])))
    return Tensor(g.node("Div", powers, reduce(g, "ReduceSum", powers, [g.pick([axis, axis, -1])])), x.shape)


@step(3)
def normalization(g, x):
    if not x.rank or not min(product(x.shape)):
        return None
    axes = g.pick([[-1], [-1], [x.rank - 1], list(range(-min(2, x.rank), 0)), [g.axis(x)]])
    centred = g.node("Sub", x, reduce(g, "ReduceMean", x, axes)) if g.chance(0.6) else x
    square = g.node("Pow", centred, g.constant(2)) if g.chance() else g.node("Mul", centred, centred)
    deviation = g.node("Sqrt", g.node("Add", reduce(g, "ReduceMean", square, axes), g.constant(g.pick([0.01, 0.25]))))
    y = g.node("Div", centred, deviation) if g.chance() else g.node("Mul", centred, g.node("Reciprocal", deviation))
    for op in ("Mul", "Add"):
        if g.chance(0.7):
            y = g.node(op, y, g.weight(*(size.fixed or 1 for size in x.shape[g.pick([-1, -1, -2]) :])))
    return Tensor(y, x.shape)


@step(5)
def linear(g, x):
    if not x.rank or not (depth := x.shape[-1].fixed):
        return None
    width = g.pick([1, 3, 4])
    if x.rank == 2 and g.chance():
        flipped, bias = g.pick([0, 1]), [g.weight(*g.pick([[width], [1, width], []]))] * g.pick([0, 1])
        weight = g.weight(*[depth, width][:: -1 if flipped else 1])
        y = g.node("Gemm", x, weight, *bias, transB=flipped, alpha=g.pick([1.0, 0.5]), beta=g.pick([1.0, 2.0, 0.0]))
    elif g.chance(0.1):
        return Tensor(g.node("MatMul", x, g.weight(depth)), x.shape[:-1])
    else:
        y = g.node("MatMul", x, g.weight(depth, width) if g.chance() else g.node("Transpose", g.weight(width, depth)))
    for _ in range(g.pick([0, 1, 1, 2])):
        y = g.node(g.pick(["Add", "Add", "Mul", "Sub"]), *[y, g.weight(g.pick([width, 1]))][:: g.pick([1, -1])])
    return Tensor(y, x.resized(x.rank - 1, width))


@step(2)
def matrix_product(g, x):
    if x.rank < 2:
        return None
    other = g.like([*g.pick([x.shape[:-2], []]), g.pick(x.shape), x.shape[-1]], x)
    keys = g.node("Transpose", other, perm=[*range(other.rank - 2), other.rank - 1, other.rank - 2])
    return Tensor(g.node("MatMul", x, keys), x.resized(x.rank - 1, other.shape[-2]))


@step(2)
def batch_normalization(g, x):
    if x.rank < 2 or not (channels := x.shape[1].fixed):
        return None
    variance = g.constant(g.values.uniform(0.5, 2, channels))
    scale, bias, mean = (g.weight(channels) for _ in range(3))
    return Tensor(g.node("BatchNormalization", x, scale, bias, mean, variance, epsilon=g.pick([1e-5, 0.1])), x.shape)


@step(8)
def window(g, x):
    if x.rank not in (3, 4) or not (channels := x.shape[1].fixed) or not min(product(x.shape)):
        return None
    op, count = g.pick(["Conv"] * 4 + ["ConvTranspose", "MaxPool", "AveragePool"]), x.rank - 2
    if g.chance(0.3):
        before, after = ([0, 0] + [g.pick([0, 1])] * count for _ in range(2))
        padded = [size + a + b for size, a, b in zip(x.shape, before, after, strict=True)]
        x = x.moved(g.node("Pad", x, g.ints(before + after)), padded)
    kernel, strides = [g.pick([1, 2, 3]) for _ in range(count)], [g.pick([1, 1, 2]) for _ in range(count)]
    pads = [g.rng.randrange(min(size, 2)) for size in kernel * 2]
    attributes, operands, width = {"kernel_shape": kernel, "strides": strides, "pads": pads}, [], channels
    spans = [
        (size, k - pads[i] - pads[i + count], strides[i])
        for i, (size, k) in enumerate(zip(x.shape[2:], kernel, strict=True))
    ]
    if op == "ConvTranspose":
        sizes = [(size - 1) * stride + reach for size, reach, stride in spans]
    elif op == "Conv" and g.chance(0.2):
        attributes = {"strides": strides, "auto_pad": g.pick(["SAME_UPPER", "SAME_LOWER"])}
        sizes = [(size - 1) // stride + 1 for size, _, stride in spans]
    else:
        sizes = [(size - reach) // stride + 1 for size, reach, stride in spans]
    if op == "AveragePool":
        attributes["count_include_pad"] = g.pick([0, 1])
    if op.startswith("Conv"):
        group = attributes["group"] = g.pick([1, 1, channels])
        width = group * g.pick([1, 2])
        leading = (width, channels // group) if op == "Conv" else (channels, width // group)
        operands = [g.weight(*leading, *kernel)] + [g.weight(width)] * g.pick([0, 1])
    if min(map(min, sizes)) < 1:
        return None
    y = Tensor(g.node(op, x, *operands, **attributes), [x.shape[0], width, *sizes])
    if g.chance(0.3):
        return batch_normalization(g, y)
    if g.chance(0.4):
        return Tensor(g.node(g.pick(["Add", "Mul", "Sub"]), y, g.weight(width, *[1] * count)), y.shape)
    return y


@step(1)
def resize(g, x):
    if x.rank != 4 or not min(product(x.shape)):
        return None
    roi = g.constant([]) if g.opset < 13 else ""
    if g.chance():
        scale = g.pick([1, 2, 1.5])
        shape = x.shape[:2] + [Size(int(n * scale) for n in size) for size in x.shape[2:]]
        return x.moved(g.node("Resize", x, roi, g.constant([1, 1, scale, scale])), shape)
    shape = [*x.shape[:2], g.pick(x.shape), g.pick(x.shape)]
    return x.moved(g.node("Resize", x, roi, roi, g.vector(shape, x)), shape)
