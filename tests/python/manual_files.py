"""The files and variables that the manual's examples take for granted."""

import json
from pathlib import Path

import numpy as np
import onnx
import shapewright
from package_models import classifier, custom, image, parse


def decoder():
    return parse("""g (float[steps, 2] x, float[seq] tokens) => (float[steps, 2] y, float[seq] z) <int64[1] one = {1}> {
        y = Scan <num_scan_inputs = 1, body = turn (float[2] row) => (float[2] result) { result = Relu (row) }> (x)
        length = Shape (tokens)
        single = Equal (length, one)
        ["/decoder/If"] z = If <
            then_branch = first () => (float[seq] a) { a = Neg (tokens) },
            else_branch = later () => (float[seq] b) { b = Abs (tokens) }
        > (single)
    }""")


def embeddings():
    shapes = {"words": (8, 4), "places": (512, 4), "gain": 4, "bias": 4}
    text = """g (int32[batch, seq] ids) => (float[batch, seq, 4] y) {
        [embeddings] y, lengths = com.microsoft.EmbedLayerNormalization (ids, "", words, places, "", gain, bias)
    }"""
    model = parse(text, **{name: np.ones(shape, np.float32) for name, shape in shapes.items()})
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    return model


def provide(page):
    """Writes the files for this page into the current folder, and gives the variables."""
    model = {"control-flow.md": decoder, "runtime-operators.md": embeddings}.get(page, classifier)()
    for name in ["model.onnx", "simplified.onnx", "optimised.onnx"]:
        onnx.save(model, name)
    sample = image(1, 3, 8, 8)["image"]
    np.save("image.npy", sample)
    np.savez("samples.npz", image=np.stack([sample, -sample]))
    Path("ranges.json").write_text(json.dumps({"map": [0, 6]}))
    return {"shapewright": shapewright, "images": [sample.transpose(0, 2, 3, 1)], "custom_model": custom()}
