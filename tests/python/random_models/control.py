"""Steps with subgraphs and functions."""

from onnx import TensorProto, helper

from .arithmetic import size_formula
from .builder import ONE, SAMPLES, Size, Tensor, step
from .layers import reduce

FLOATS = helper.make_tensor_type_proto(TensorProto.FLOAT, None)
COUNTER = helper.make_tensor_type_proto(TensorProto.INT64, [])
TRUTH = helper.make_tensor_type_proto(TensorProto.BOOL, [])
PLAIN_SIZES = [*map(Size, SAMPLES.values()), *map(Size.of, range(1, 7))]
LIST = helper.make_sequence_type_proto(FLOATS)


def same_shape(g, x):
    """Some steps from `x` that keep its shape."""
    for _ in range(g.pick([0, 1, 1, 2])):
        x = g.apply(x, lambda y, x=x: y.shape == x.shape)
    return x


def condition(g, x):
    if x.exact and x.rank and g.chance(0.3):
        return g.node("Greater", reduce(g, "ReduceSum", x, list(range(x.rank)), 0), g.constant(0.0625))
    size = size_formula(g, x, g.pick([0, 0, 1]))[0]
    return g.node(g.pick(["Equal", "Greater", "Less"]), size, g.ints(g.pick([0, 1, 1, 3, 4])))


@step(3)
def branch(g, x):
    if g.depth > 1:
        return None
    cond, branches, mirrored = condition(g, x), {}, g.chance(0.2) and g.rng.getstate()
    for name in ("then_branch", "else_branch"):
        if mirrored:
            g.rng.setstate(mirrored)
        with g.scope() as graph:
            branches[name] = graph([], [(same_shape(g, x), FLOATS) for _ in range(2)])
    results = g.node("If", cond, results=2, **branches)
    return Tensor(g.node("Sub", *results) if g.chance() else g.pick(results), x.shape)


@step(1)
def squeeze_if_one(g, x):
    """PyTorch's `squeeze(axis)`. Where a named size is 1, the rank is another than at the samples."""
    if not x.rank or (size := x.shape[axis := g.axis(x)]) not in [ONE, *map(Size, SAMPLES.values())]:
        return None
    cond = g.node("Equal", g.scalar_size(size, x), g.ints(1))
    with g.scope() as graph:
        then = graph([], [(g.with_list("Squeeze", x, "axes", [axis]), FLOATS)])
    with g.scope() as graph:
        otherwise = graph([], [(x, FLOATS)])
    shape = x.shape[:axis] + x.shape[axis + (size.fixed == 1) :]
    return x.moved(g.node("If", cond, then_branch=then, else_branch=otherwise), shape)


@step(3)
def loop(g, x):
    if g.depth > 1:
        return None
    has_list = g.opset >= 13
    turns = g.pick([size for size in x.shape if max(size) <= 10] + [*map(Size.of, [0, 1, 2, 3])])
    limit, counts = g.scalar_size(turns, x), min(turns) > 0 and g.chance(0.3)
    with g.scope() as graph:
        turn, goes_on, items = g.name("turn"), g.name("goes_on"), g.name("items")
        state, other, grown = (Tensor(g.name("state"), x.shape) for _ in range(3))
        g.tensors += [state, other]
        new = g.node("Add", same_shape(g, state), same_shape(g, x))
        new = Tensor(g.node("Tanh", g.node("Sub", new, g.node("Cast", turn, to=TensorProto.FLOAT))), x.shape)
        longer = g.node("Concat", grown, new, axis=0) if x.rank else grown
        cond = g.node("Less", g.node("Add", turn, g.ints(1)), limit) if counts else goes_on
        inputs = [(turn, COUNTER), (goes_on, TRUTH), *((y.name, FLOATS) for y in (state, other, grown))]
        outputs = [(cond, TRUTH), *((y, FLOATS) for y in (new, g.pick([other, state, x]), longer))]
        if has_list:
            inputs.append((items, LIST))
            outputs.append((g.node("SequenceInsert", items, new), LIST))
        body = graph(inputs, [*outputs, (new, FLOATS)])
    start = ["" if counts else limit, g.constant(True, bool), x, x, x] + ([g.node("SequenceEmpty")] if has_list else [])
    last, kept, joined, *listed, stacked = g.node("Loop", *start, body=body, results=4 + has_list)
    choice = g.pick(["last", "last", "kept", "joined", "listed", "stacked"])
    if choice == "joined" and x.rank:
        return Tensor(joined, x.resized(0, x.shape[0] * (turns + 1)))
    if choice == "stacked" and min(turns):
        return Tensor(stacked, [turns, *x.shape])
    if choice == "listed" and has_list and min(turns) and x.rank:
        axis, new_axis = g.axis(x), g.pick([0, 1])
        shape = [*x.shape[:axis], turns, *x.shape[axis:]] if new_axis else x.resized(axis, x.shape[axis] * turns)
        return Tensor(g.node("ConcatFromSequence", *listed, axis=axis, new_axis=new_axis), shape)
    return Tensor(kept if choice == "kept" else last, x.shape)


@step(1)
def scan(g, x):
    # ONNX Runtime crashes when it scans an empty tensor, and `runs` gives such models no empty input.
    if g.depth > 1 or x.rank < 2 or not all(size in PLAIN_SIZES for size in x.shape):
        return None
    axis = g.axis(x)
    shape, stack_axis = x.shape[:axis] + x.shape[axis + 1 :], g.axis(x)
    first, ranked = g.like(shape, x), helper.make_tensor_type_proto(TensorProto.FLOAT, [None] * len(shape))
    with g.scope() as graph:
        state, row = (Tensor(g.name("state"), shape) for _ in range(2))
        g.tensors.append(row)
        new = g.node("Tanh", g.node("Sub", same_shape(g, state), same_shape(g, row)))
        body = graph([(state.name, FLOATS), (row.name, FLOATS)], [(g.pick([new, new, state]), ranked), (new, ranked)])
    courses = {"scan_input_axes": [axis], "scan_output_axes": [stack_axis]}
    courses |= {f"scan_{side}_directions": [g.pick([0, 1])] for side in ("input", "output")}
    last, stacked = g.node("Scan", first, x, body=body, num_scan_inputs=1, results=2, **courses)
    return (
        Tensor(last, shape)
        if g.chance()
        else Tensor(stacked, [*shape[:stack_axis], x.shape[axis], *shape[stack_axis:]])
    )


@step(1)
def call(g, x):
    if g.depth:
        return None
    inputs = len(g.inputs)
    with g.scope():
        parameter = x.moved(g.name("parameter"))
        g.tensors = [parameter]
        y = g.apply(g.apply(parameter))
        result = g.node("Identity", y)
        nodes = [helper.make_node("Constant", [], [k.name], value=k) for k in g.initializers] + g.nodes
    # The inputs that the body has asked for are passed on.
    passed = [declared.name for declared in g.inputs[inputs:]]
    name, imports = g.name("Function"), [helper.make_opsetid("", g.opset)]
    g.functions.append(helper.make_function("local", name, [parameter.name, *passed], [result], nodes, imports))
    return y.moved(g.node(name, x, *passed, domain="local"))
