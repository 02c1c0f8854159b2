"""Traces a function of a PyTorch model into an ONNX graph, with its weights in one file beside it."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

BLOCK = 32


class Traced(torch.nn.Module):
    """The exporter wants a module that owns the parameters that the function uses."""

    def __init__(self, model, function):
        super().__init__()
        self.model = model
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


class SumsInOrder(torch.overrides.TorchFunctionMode):
    """Pools a text's tokens with a running sum.

    ONNX Runtime chooses the order of a plain sum by the size of the batch, so the last digits of a row's
    score would depend on its neighbours, and two runs over the same row would seem to differ.
    """

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function in (torch.sum, torch.Tensor.sum) and (args[1:], kwargs or {}) in (((1,), {}), ((), {"dim": 1})):
            return args[0].cumsum(1)[:, -1]
        return function(*args, **(kwargs or {}))


def export_encoder(model, encode, precision, path):
    """Token ids to one vector for each text. Returns the vectors' width."""
    ids = torch.full((2, 8), 5)
    # Without padding in the example, the trace would leave the mask out.
    mask = torch.tensor([[1] * 8, [1] * 5 + [0] * 3])
    with SumsInOrder():
        graph = trace(model, encode, {"input_ids": ids, "attention_mask": mask}, {0: "texts", 1: "tokens"})
    if precision == "int8":
        quantize(graph)
    save(graph, path)
    return encode(ids, mask).shape[1]


def export_head(model, head, width, path):
    """The vectors of a row's three texts to its score."""
    vectors = {name: torch.rand(2, width) for name in ("source", "response", "reference")}
    save(trace(model, head, vectors, {0: "rows"}), path)


def trace(model, function, inputs, axes):
    # Past 2 GB the exporter writes a file for each tensor, so it gets a folder of its own.
    with tempfile.TemporaryDirectory() as scratch:
        path = str(Path(scratch, "graph.onnx"))
        torch.onnx.export(
            Traced(model, function).eval(),
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            output_names=["output"],
            dynamic_axes={**dict.fromkeys(inputs, axes), "output": {0: axes[0]}},
            opset_version=17,
            dynamo=False,
        )
        return onnx.load(path)


def save(graph, path):
    onnx.save(graph, path, save_as_external_data=True, location=f"{path.stem}.weights")


def quantize(model):
    """Stores the matrices as 8-bit blocks.

    MatMulNBits scales each token's activations apart. The usual dynamic quantization has one scale for
    a whole batch, which would make a row's score depend on its neighbours.
    """
    graph = model.graph
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        matrix = tensors.get(node.input[1]) if node.op_type == "MatMul" else None
        if matrix is None or len(matrix.dims) != 2 or matrix.dims[0] % BLOCK:
            continue
        rows, columns = matrix.dims
        blocks = numpy_helper.to_array(matrix).T.reshape(columns, -1, BLOCK)
        scales = np.abs(blocks).max(axis=2, keepdims=True).clip(min=1e-30) / np.float32(127)
        levels = (np.rint(blocks / scales) + 128).astype(np.uint8)
        names = [f"{node.name}/levels", f"{node.name}/scales"]
        graph.initializer.extend(map(numpy_helper.from_array, (levels, scales[..., 0]), names))
        options = {"K": rows, "N": columns, "bits": 8, "block_size": BLOCK, "accuracy_level": 4}
        inputs = [node.input[0], *names]
        node.CopyFrom(
            helper.make_node("MatMulNBits", inputs, node.output, node.name, domain="com.microsoft", **options)
        )
    used = {name for node in graph.node for name in node.input}
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name not in used:
            del graph.initializer[index]
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
