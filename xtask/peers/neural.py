"""PyTorch's and CTranslate2's side of `cargo xtask bench neural`.

Each command takes an exported network, a JSON file of ids and a number of threads, and prints
one JSON object. Only the work itself is timed: not importing, loading or converting.
"""

import json
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

Ids = list[int]
Batch = list[tuple[Ids, Ids]]


@dataclass
class Side:
    """Sentences with no padding between them. Only attention sees them padded."""

    ids: Tensor
    positions: Tensor
    padded: Tensor
    unpadded: Tensor
    mask: Tensor

    @staticmethod
    def of(sentences: list[Ids]) -> "Side":
        lengths = torch.tensor([len(ids) for ids in sentences])
        positions = torch.arange(int(lengths.max())).expand(len(sentences), -1)
        mask = positions < lengths[:, None]
        padded = (positions + (lengths.cumsum(0) - lengths)[:, None]) * mask
        ids = torch.tensor([own for ids in sentences for own in ids])
        unpadded = mask.flatten().nonzero().flatten()
        return Side(ids, positions[mask], padded.flatten(), unpadded, mask)


class Network:
    """The Transformer of the crate `neural`."""

    def __init__(self, path: str) -> None:
        with safe_open(path, "pt") as file:
            names = file.keys()
            self.weights: dict[str, Tensor] = {name: file.get_tensor(name) for name in names}
            self.shape: dict[str, int] = json.loads(file.metadata()["shape"])
            self.outputs = int(file.metadata()["outputs"])
        self.positions = self.weights.pop("positions")

    def pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def linear(self, name: str, rows: Tensor) -> Tensor:
        return functional.linear(rows, *self.pair(name))

    def norm(self, name: str, rows: Tensor) -> Tensor:
        return functional.layer_norm(rows, rows.shape[-1:], *self.pair(f"{name}.norm"))

    def heads(self, rows: Tensor, side: Side) -> list[Tensor]:
        count, width = self.shape["heads"], self.shape["width"]
        padded = rows.index_select(0, side.padded).view(*side.mask.shape, -1, count, width // count)
        return [part.transpose(1, 2) for part in padded.unbind(2)]

    def stack(
        self, name: str, side: Side, dropout: float, memory: tuple[Tensor, Side] | None
    ) -> Tensor:
        rows = functional.embedding(side.ids, self.weights["embeddings"])
        rows = rows * self.shape["width"] ** 0.5 + self.positions[side.positions]
        rows = functional.dropout(rows, dropout)
        kinds = ["self_attention", *(["cross_attention"] if memory else []), "feed_forward"]
        for layer in range(self.shape[f"{name}_layers"]):
            for kind in kinds:
                block = f"{name}.{layer}.{kind}"
                mixed = self.linear(f"{block}.first", self.norm(block, rows))
                if kind == "feed_forward":
                    mixed = mixed.relu_()
                else:
                    parts, seen = self.heads(mixed, side), None if memory else side
                    if memory and kind == "cross_attention":
                        seen = memory[1]
                        parts += self.heads(self.linear(f"{block}.memory", memory[0]), seen)
                    mask = seen.mask[:, None, None] if seen else None
                    mixed = functional.scaled_dot_product_attention(
                        parts[0], parts[1], parts[2], attn_mask=mask, is_causal=mask is None
                    )
                    mixed = mixed.transpose(1, 2).reshape(-1, self.shape["width"])
                    mixed = mixed.index_select(0, side.unpadded)
                rows = rows + functional.dropout(self.linear(f"{block}.last", mixed), dropout)
        return self.norm(name, rows)

    def loss(self, sides: tuple[Side, Side, Tensor], dropout: float, smoothing: float) -> Tensor:
        source, target, right = sides
        memory = self.stack("encoder", source, dropout, None)
        states = self.stack("decoder", target, dropout, (memory, source))
        scores = functional.linear(states, self.weights["embeddings"][: self.outputs])
        return functional.cross_entropy(scores, right, label_smoothing=smoothing)


def tensors(batch: Batch) -> tuple[Side, Side, Tensor]:
    sources, targets = [pair[0] for pair in batch], [pair[1] for pair in batch]
    right = torch.tensor([own for target in targets for own in target[1:]])
    return Side.of(sources), Side.of([target[:-1] for target in targets]), right


def train(network: Network, job: dict[str, Any], threads: int) -> dict[str, Any]:
    """The seconds of all but the first batches at each precision, and the dev set's loss before."""
    torch.set_num_threads(threads)
    result = {"loss": float(network.loss(tensors(job["dev"]), 0.0, 0.0))}
    batches = [tensors(batch) for batch in job["batches"]]
    parameters = [own.requires_grad_() for own in network.weights.values()]
    optimizer = torch.optim.AdamW(parameters, lr=1e-4, betas=(0.9, 0.98), fused=True)
    for precision in ["float32", "bfloat16"]:
        start = time.perf_counter()
        for step, batch in enumerate(batches):
            if step == job["untimed"]:
                start = time.perf_counter()
            with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bfloat16"):
                loss = network.loss(batch, job["dropout"], job["label_smoothing"])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        result[precision] = time.perf_counter() - start
    return result


def convert(network: Network, start: int, folder: str) -> None:
    """Saves the network for CTranslate2 in 8 bits. A subword's name there is its id."""
    from ctranslate2.specs import TransformerSpec

    def fill(spec: Any, name: str) -> None:
        spec.layer_norm.gamma, spec.layer_norm.beta = network.pair(f"{name}.norm")
        if name.endswith("feed_forward"):
            linears = [spec.linear_0, spec.linear_1]
        else:
            linears = getattr(spec, "linear", [])
        parts = ["first", *(["memory"] if len(linears) == 3 else []), "last"]
        for linear, part in zip(linears, parts, strict=False):
            linear.weight, linear.bias = network.pair(f"{name}.{part}")

    shape, embeddings = network.shape, network.weights["embeddings"]
    layers = (shape["encoder_layers"], shape["decoder_layers"])
    spec = TransformerSpec.from_config(layers, shape["heads"])
    spec.encoder.embeddings[0].weight = embeddings
    spec.decoder.embeddings.weight = embeddings[: network.outputs].clone()
    spec.decoder.projection.weight = embeddings[: network.outputs].clone()
    for name, stack in [("encoder", spec.encoder), ("decoder", spec.decoder)]:
        stack.position_encodings.encodings = network.positions
        fill(stack, name)
        for index, layer in enumerate(stack.layer):
            fill(layer.self_attention, f"{name}.{index}.self_attention")
            fill(layer.ffn, f"{name}.{index}.feed_forward")
            if name == "decoder":
                fill(layer.attention, f"{name}.{index}.cross_attention")
    names = [str(own) for own in range(len(embeddings))]
    spec.register_source_vocabulary(names)
    spec.register_target_vocabulary(names[: network.outputs])
    config = spec.config
    config.eos_token, config.layer_norm_epsilon = "0", 1e-5
    config.decoder_start_token = config.bos_token = config.unk_token = str(start)
    spec.validate()
    spec.optimize("int8")
    spec.save(folder)


def translate(network: Network, job: dict[str, Any], threads: int) -> dict[str, Any]:
    """The seconds at the fastest of some batch sizes and ways to use the threads, and the ids."""
    from ctranslate2 import Translator

    sources = [[str(own) for own in ids] for ids in job["sources"]]
    runs: list[dict[str, Any]] = []
    with tempfile.TemporaryDirectory() as folder:
        convert(network, job["start"], folder)
        for inter, size in [(threads, 16), (threads, 32), (threads, 64), (1, 64)]:
            translator = Translator(
                folder, compute_type="int8", inter_threads=inter, intra_threads=threads // inter
            )
            translator.translate_batch(sources[:128], max_batch_size=size)
            start = time.perf_counter()
            found = translator.translate_batch(sources, beam_size=job["beam"], max_batch_size=size)
            seconds = time.perf_counter() - start
            ids = [[int(own) for own in one.hypotheses[0]] for one in found]
            runs.append({"seconds": seconds, "ids": ids})
    return min(runs, key=lambda run: run["seconds"])


if __name__ == "__main__":
    command, weights, ids_path, thread_count = sys.argv[1:]
    work = {"train": train, "translate": translate}[command]
    job_data = json.loads(Path(ids_path).read_text())
    print(json.dumps(work(Network(weights), job_data, int(thread_count))))
