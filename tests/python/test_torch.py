"""fibril.torch. `make test-hosts` installs PyTorch."""

import gc
import weakref

import numpy as np
import pytest
from differentiable import Case, einsums, example, numbers, pattern, sampleds, softmaxes
from numpy.testing import assert_allclose, assert_array_equal

import fibril as fb

torch = pytest.importorskip("torch")
fbt = pytest.importorskip("fibril.torch")
pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit.script")  # PyTorch itself calls it.


def leaves(*arrays):
    return [torch.tensor(array, requires_grad=True) for array in arrays]


def check_gradients(function, *arrays):
    inputs = leaves(*arrays)
    torch.autograd.gradcheck(function, inputs, check_forward_ad=True, fast_mode=True)
    torch.autograd.gradgradcheck(function, inputs, check_fwd_over_rev=True, fast_mode=True)


def check_einsum(case, dtype):
    t, dense = case.draw(dtype)
    got = fbt.einsum(case.subscripts, t, *map(torch.tensor, dense))
    assert_allclose(got.numpy(), np.einsum(case.subscripts, t.todense(), *dense), strict=True)
    values = numbers((t.nnz,), dtype)

    def product(values, *dense):
        return fbt.einsum(case.subscripts, t, *dense, values=values)

    expected = np.einsum(case.subscripts, t.with_values(values).todense(), *dense)
    assert_allclose(product(*map(torch.tensor, (values, *dense))).numpy(), expected, strict=True)
    check_gradients(product, values, *dense)
    if dense:
        check_gradients(lambda *dense: fbt.einsum(case.subscripts, t, *dense), *dense)


@einsums
def test_einsum_and_its_gradients(case):
    check_einsum(case, float)


def test_complex_gradients_are_conjugated():
    check_einsum(Case("ijk,jr,kr->ir", (3, 2, 4), [(2, 2), (4, 2)]), complex)


@sampleds
def test_sampled_and_its_gradients(case):
    mask, dense = case.draw()

    def sample(*dense):
        return fbt.sampled(case.subscripts, *dense, mask=mask)

    expected = np.einsum(case.subscripts, *dense)[mask.coords]
    assert_allclose(sample(*map(torch.tensor, dense)).numpy(), expected, strict=True)
    check_gradients(sample, *dense)


@softmaxes
def test_softmax_and_its_gradients(shape, format, axis):
    t = pattern(shape, format)
    scores = numbers((t.nnz,))
    expected = fb.softmax(t.with_values(scores), axis).data
    assert_array_equal(fbt.softmax(t, torch.tensor(scores), axis).numpy(), expected, strict=True)
    check_gradients(lambda scores: fbt.softmax(t, scores, axis), scores)


def attention(mask, x):
    weights = fbt.softmax(mask, fbt.sampled("id,jd->ij", x, x.sin(), mask=mask), 1)
    return fbt.einsum("ij,jd->id", mask, x, values=weights)


def dense_attention(mask, x):
    hidden = torch.from_numpy(mask.todense() == 0)
    return (x @ x.sin().T).masked_fill(hidden, -torch.inf).softmax(1) @ x


def graph(shift=1):
    return fb.asarray(np.eye(4) + np.roll(np.eye(4), shift, 1), format="csr")


func = torch.func
TRANSFORMS = {
    "vmap": lambda f: lambda x: func.vmap(f, 1)(torch.stack([x, 2 * x, x * x], 1)),
    "vmap of grad": lambda f: lambda x: func.vmap(func.grad(f))(torch.stack([x, 2 * x])),
    "grad of vmap": lambda f: func.grad(lambda x: func.vmap(f)(torch.stack([x, 2 * x])).sum()),
    "hessian": func.hessian,
    "reverse over forward": lambda f: func.jacrev(func.jacfwd(f)),
    "forward over forward": lambda f: func.jacfwd(func.jacfwd(f)),
    "third order": lambda f: func.grad(lambda x: func.hessian(f)(x).square().sum()),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_torch_func_agrees_with_the_dense_form(name):
    mask, x = graph(), torch.tensor(numbers((4, 2)))
    got, expected = (
        TRANSFORMS[name](lambda x, layer=layer: layer(mask, x).square().sum())(x)
        for layer in (attention, dense_attention)
    )
    torch.testing.assert_close(got, expected)


@pytest.mark.parametrize("size", [0, 3])
def test_vmap_takes_a_batch_at_any_axis_of_any_operand(size):
    t, [x] = Case("", (3, 4), [(4, size, 2)], "csr").draw()
    values = numbers((t.nnz, size))
    got = func.vmap(lambda x: fbt.einsum("ij,jd->id", t, x), 1)(torch.tensor(x))
    assert_allclose(got.numpy(), np.einsum("ij,jbd->bid", t.todense(), x), strict=True)
    both = func.vmap(lambda v, x: fbt.einsum("ij,jd->id", t, x, values=v), 1)
    cells = np.zeros((3, 4, size))
    cells[t.coords] = values
    got = both(torch.tensor(values), torch.tensor(x))
    assert_allclose(got.numpy(), np.einsum("ijb,jbd->bid", cells, x), strict=True)


def test_one_compiled_graph_for_each_pattern():
    def two_layers(layer, mask, x):
        return layer(mask, layer(first, x))

    first, compiled = graph(3), torch.compile(two_layers, fullgraph=True, backend="aot_eager")
    for shift, width in ((1, 2), (2, 2), (2, 3)):  # The patterns differ only in their coordinates.
        mask, [x] = graph(shift), leaves(numbers((4, width)))
        got, expected = compiled(attention, mask, x), two_layers(dense_attention, mask, x)
        del mask
        gc.collect()
        torch.testing.assert_close(got, expected)
        gradients = (torch.autograd.grad(y.square().sum(), x) for y in (got, expected))
        torch.testing.assert_close(*gradients)


def test_an_exported_graph_keeps_its_gradients():
    mask, [x] = graph(), leaves(numbers((4, 2)))

    class Loss(torch.nn.Module):
        def forward(self, x):
            return fbt.einsum("ij,id,jd->", mask, x, attention(mask, x))

    exported = torch.export.export(Loss(), (x,)).module()
    torch.testing.assert_close(*(torch.autograd.grad(f(x), x) for f in (exported, Loss())))


def test_a_graph_keeps_its_pattern_for_just_as_long_as_it_needs_it():
    columns, [x] = np.array([0, 1], np.int32), leaves(np.ones(2))
    t = fb.assemble((2,), "coo", {0: np.int32([0, 2])}, {0: columns}, np.ones(2), copy=False)
    alive, y = weakref.ref(columns), fbt.einsum("i,i", t, x)
    del t, columns
    assert alive() is not None
    y.backward()
    assert x.grad.tolist() == [1, 1]
    assert alive() is None


def test_gradients_follow_the_entries_of_a_vast_pattern():
    far = 2**40
    t = fb.from_coords([[0, far, far], [1, 0, 1]], 1.0, (far + 1, 2))
    scores, x = leaves(np.zeros(3), np.array([2.0, 6.0]))
    fbt.einsum("ij,j->", t, x, values=fbt.softmax(t, scores, 1)).backward()
    assert (scores.grad.tolist(), x.grad.tolist()) == ([0, -1, 1], [0.5, 1.5])


@pytest.mark.parametrize(
    ("held", "given", "result"),
    [
        ("float64", torch.float32, torch.float64),
        ("int8", torch.float32, torch.float32),
        ("bool", torch.bfloat16, torch.bfloat16),
        ("int32", torch.int16, torch.int32),
        ("float32", torch.complex64, torch.complex64),
    ],
)
def test_dtypes_promote_as_in_pytorch(held, given, result):
    got = fbt.einsum("ij,j->i", graph().astype(held), torch.arange(8).to(given)[::2])
    torch.testing.assert_close(got, torch.tensor([2, 6, 10, 6]).to(result))


def test_a_result_never_shares_an_operand():
    t, x = fb.asarray(np.ones(3), format="dense"), torch.ones(3, dtype=torch.float64)
    fbt.einsum("i->i", t).zero_()
    fbt.einsum("i->i", t, values=x).zero_()
    fbt.sampled("i->i", x, mask=t).zero_()
    assert t.data.tolist() == x.tolist() == [1, 1, 1]


def test_what_cannot_be_taken_is_refused_with_the_way_out():
    t, x = graph(), torch.ones(4)
    for operand, error, words in (
        (x.numpy(), TypeError, "torch.as_tensor"),
        (x.to_sparse(), TypeError, "fibril.asarray"),
        (x.to("meta"), ValueError, "on meta"),
        (x.to(torch.float8_e5m2), TypeError, "torch.float32"),
        (x[:3], ValueError, "'j' has extent 3"),
    ):
        with pytest.raises(error, match=f"einsum: .*{words}"):
            fbt.einsum("ij,j->i", t, operand)
    with pytest.raises(TypeError, match=r"must be a fibril\.Tensor"):
        fbt.einsum("ij,j->i", t.to_scipy(), x)
    with pytest.raises(ValueError, match="no fill but 0"):
        fbt.einsum("ij,j->i", t + 1, x)
    with pytest.raises(ValueError, match=r"must have shape \(8,\)"):
        fbt.einsum("ij,j->i", t, x, values=x)
    with pytest.raises(ValueError, match=r"sampled: .* but the mask has \(4, 4\)"):
        fbt.sampled("i,j->ij", x, x[:1], mask=t)
    with pytest.raises(TypeError, match=r"softmax: the values are torch\.int64"):
        fbt.softmax(t, torch.arange(8), 1)
    with pytest.raises(ValueError, match="softmax: axis 2"):
        fbt.softmax(t, torch.ones(8), 2)


def test_the_attention_example_learns_what_features_alone_cannot_tell():
    script = example("graph_attention.py")
    edges, features, classes = script["planted_graph"](nodes=2000)
    assert script["train"](edges, features, classes, epochs=40) > 0.9
    assert script["train"](fb.eye(2000, format="csr"), features, classes, epochs=40) < 0.7
