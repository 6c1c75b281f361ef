"""One step of each training example, as each contender writes it. A contender prepares its pattern
once, and returns a function that gives the gradients."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import fibril as fb


class Problem(NamedTuple):
    shape: tuple[int, ...]
    coords: Any
    """Sorted, and without duplicates."""
    values: Any
    dense: list[Any]
    """Queries, keys and features, or a factor for each axis."""


Step: TypeAlias = Callable[[], Sequence[Any]]


def attention_step(problem: Problem, layer: Callable[[Any, Any, Any], Any]) -> Step:
    import torch

    leaves = [torch.from_numpy(x).requires_grad_() for x in problem.dense]
    return lambda: torch.autograd.grad(layer(*leaves).square().sum(), leaves)


def attention_in_fibril(problem: Problem) -> Step:
    import fibril.torch as fbt

    edges = fb.from_coords(problem.coords, True, problem.shape, format="csr")

    def layer(queries: Any, keys: Any, features: Any) -> Any:
        weights = fbt.softmax(edges, fbt.sampled("id,jd->ij", queries, keys, mask=edges), axis=1)
        return fbt.einsum("ij,jd->id", edges, features, values=weights)

    return attention_step(problem, layer)


def attention_in_torch_sparse(problem: Problem) -> Step:
    import torch

    warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
    listed = torch.sparse_coo_tensor(problem.coords, problem.values, problem.shape)
    edges = listed.coalesce().to_sparse_csr()

    def layer(queries: Any, keys: Any, features: Any) -> Any:
        scores = torch.sparse.sampled_addmm(edges, queries, keys.T, beta=0)
        weights = torch.sparse.softmax(scores.to_sparse_coo(), 1).to_sparse_csr()
        # Without `reduce`, the backward pass forms a dense matrix of the graph's shape.
        return torch.sparse.mm(weights, features, reduce="sum")

    return attention_step(problem, layer)


def attention_by_indexing(problem: Problem) -> Step:
    import torch

    rows, columns = torch.from_numpy(problem.coords).long()

    def layer(queries: Any, keys: Any, features: Any) -> Any:
        scores = (queries.index_select(0, rows) * keys.index_select(0, columns)).sum(1)
        zeros = scores.new_zeros(len(queries))
        largest = zeros.scatter_reduce(0, rows, scores.detach(), "amax", include_self=False)
        powers = (scores - largest.index_select(0, rows)).exp()
        weights = powers / zeros.index_add(0, rows, powers).index_select(0, rows)
        messages = weights[:, None] * features.index_select(0, columns)
        return torch.zeros_like(features).index_add(0, rows, messages)

    return attention_step(problem, layer)


def completion_step(problem: Problem, predict: Callable[..., Any], *cells: Any) -> Step:
    """`predict` takes the factors, and then `cells`."""
    import jax

    def loss(factors: Any, values: Any, *cells: Any) -> Any:
        return ((predict(*factors, *cells) - values) ** 2).mean()

    compiled = jax.jit(jax.value_and_grad(loss))
    arguments = jax.device_put((problem.dense, problem.values, *cells))
    return lambda: jax.block_until_ready(compiled(*arguments))[1]


def completion_in_fibril(problem: Problem) -> Step:
    import fibril.jax as fbj

    cells = fb.from_coords(problem.coords, True, problem.shape)
    return completion_step(problem, lambda *f: fbj.sampled("ir,jr,kr->ijk", *f, mask=cells))


def completion_in_jax_sparse(problem: Problem) -> Step:
    import jax.numpy as jnp
    from jax.experimental import sparse

    def predict(a: Any, b: Any, c: Any, indices: Any) -> Any:
        # Its sampled product takes two factors only. So the rank becomes a dense axis of the cells.
        ones = jnp.ones((len(indices), a.shape[1]))
        shape = (*problem.shape, a.shape[1])
        terms = sparse.BCOO((ones, indices), shape=shape, indices_sorted=True, unique_indices=True)
        for factor in (a[:, None, None], b[None, :, None], c[None, None]):
            terms = terms * factor
        return terms.data.sum(1)

    return completion_step(problem, predict, problem.coords.T)


def completion_by_indexing(problem: Problem) -> Step:
    return completion_step(
        problem, lambda a, b, c, i, j, k: (a[i] * b[j] * c[k]).sum(1), *problem.coords
    )


class Job(NamedTuple):
    framework: str
    rank: int
    contenders: dict[str, Callable[[Problem], Step]]


JOBS = {
    "attention": Job(
        "torch",
        2,
        {
            "fibril.torch": attention_in_fibril,
            "torch.sparse": attention_in_torch_sparse,
            "torch, indexing": attention_by_indexing,
        },
    ),
    "completion": Job(
        "jax",
        3,
        {
            "fibril.jax": completion_in_fibril,
            "jax.experimental.sparse": completion_in_jax_sparse,
            "jax, indexing": completion_by_indexing,
        },
    ),
}
