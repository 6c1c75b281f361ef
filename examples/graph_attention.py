#!/usr/bin/env python3
"""Trains a graph attention network in PyTorch to find the communities of a random graph."""

import argparse
from typing import Any

import numpy as np
import torch
from tqdm import trange

import fibril as fb
import fibril.torch as fbt


class Attention(torch.nn.Module):
    """Gives each node a mean of its neighbours' features, with weights that it learns."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.project = torch.nn.Linear(inputs, outputs)
        self.query = torch.nn.Linear(inputs, outputs)

    def forward(self, edges: fb.Tensor, x: torch.Tensor) -> torch.Tensor:
        features = self.project(x)
        queries = self.query(x) / features.shape[1] ** 0.5
        scores = fbt.sampled("id,jd->ij", queries, features, mask=edges)
        weights = fbt.softmax(edges, scores, axis=1)
        return fbt.einsum("ij,jd->id", edges, features, values=weights)


def planted_graph(nodes: int, communities: int = 4, degree: int = 20) -> tuple[fb.Tensor, Any, Any]:
    """The edges, of which most stay in a community; features that hint at it; and the truth."""
    rng = np.random.default_rng(0)
    classes = np.arange(nodes) % communities
    sources = np.repeat(np.arange(nodes), degree)
    insiders = rng.integers(0, nodes // communities, sources.size) * communities + classes[sources]
    targets = np.where(rng.random(sources.size) < 0.7, insiders, rng.permutation(sources))
    links = fb.from_coords([sources, targets], True, (nodes, nodes))
    edges = (links | fb.eye(nodes, dtype=bool)).asformat("csr")
    features = np.eye(16)[classes] + rng.normal(size=(nodes, 16))
    return edges, torch.tensor(features, dtype=torch.float32), torch.tensor(classes)


def train(edges: fb.Tensor, features: Any, classes: Any, epochs: int) -> float:
    """Learns from the first third of the nodes, and returns the accuracy on the others."""
    torch.manual_seed(0)
    first, second = Attention(features.shape[1], 16), Attention(16, int(classes.max()) + 1)
    parameters = [*first.parameters(), *second.parameters()]
    optimizer = torch.optim.Adam(parameters, lr=0.02, weight_decay=0.01)
    known = len(classes) // 3

    def predict() -> Any:
        return second(edges, torch.nn.functional.elu(first(edges, features)))

    for _ in (progress := trange(epochs, desc="Training", unit="epoch", disable=None)):
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(predict()[:known], classes[:known])
        loss.backward()
        optimizer.step()
        progress.set_postfix(loss=f"{loss.item():.4f}")
    return float((predict().argmax(1) == classes)[known:].float().mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=20_000, help="default: %(default)s")
    parser.add_argument("--epochs", type=int, default=60, help="default: %(default)s")
    arguments = parser.parse_args()
    accuracy = train(*planted_graph(arguments.nodes), arguments.epochs)
    print(f"accuracy on the nodes held out: {accuracy:.3f}")


if __name__ == "__main__":
    main()
