"""fibril.jax's einsum, sampled and softmax. `make test-hosts` installs JAX."""

import gc
import weakref

import numpy as np
import pytest
from differentiable import Case, einsums, example, numbers, pattern, sampleds, softmaxes
from numpy.testing import assert_allclose, assert_array_equal

import fibril as fb

jax = pytest.importorskip("jax")
jnp = jax.numpy
fbj = pytest.importorskip("fibril.jax")
check_grads = pytest.importorskip("jax.test_util").check_grads


@pytest.fixture
def x64():
    with jax.enable_x64(True):
        yield


def check_einsum(case, dtype):
    t, dense = case.draw(dtype)
    got = fbj.einsum(case.subscripts, t, *dense)
    assert_allclose(got, np.einsum(case.subscripts, t.todense(), *dense), strict=True)
    values = numbers((t.nnz,), dtype)

    def product(values, *dense):
        return fbj.einsum(case.subscripts, t, *dense, values=values)

    expected = np.einsum(case.subscripts, t.with_values(values).todense(), *dense)
    assert_allclose(jax.jit(product)(values, *dense), expected, strict=True)
    check_grads(product, (values, *dense), order=2)


@einsums
def test_einsum_and_its_gradients(case, x64):
    check_einsum(case, float)


def test_complex_gradients(x64):
    check_einsum(Case("ij,jd->id", (3, 4), [(4, 2)]), complex)


@sampleds
def test_sampled_and_its_gradients(case, x64):
    mask, dense = case.draw()

    def sample(*dense):
        return fbj.sampled(case.subscripts, *dense, mask=mask)

    expected = np.einsum(case.subscripts, *dense)[mask.coords]
    assert_allclose(jax.jit(sample)(*dense), expected, strict=True)
    check_grads(sample, dense, order=2)


@softmaxes
def test_softmax_and_its_gradients(shape, format, axis, x64):
    t = pattern(shape, format)
    scores = numbers((t.nnz,))

    def weights(scores):
        return fbj.softmax(t, scores, axis)

    expected = fb.softmax(t.with_values(scores), axis).data
    assert_array_equal(jax.jit(weights)(scores), expected, strict=True)
    check_grads(weights, (scores,), order=2)


def attention(mask, x):
    weights = fbj.softmax(mask, fbj.sampled("id,jd->ij", x, jnp.sin(x), mask=mask), 1)
    return fbj.einsum("ij,jd->id", mask, fbj.einsum("ij,jd->id", mask, x), values=weights)


def dense_attention(mask, x):
    cells = mask.todense()
    return jax.nn.softmax(x @ jnp.sin(x).T, where=cells != 0) @ cells @ x


def graph(shift=1):
    return fb.asarray(np.eye(4) + np.roll(np.eye(4), shift, 1), format="csr")


TRANSFORMS = {
    "vmap": lambda f: lambda x: jax.vmap(f, 1)(jnp.stack([x, 2 * x, x * x], 1)),
    "grad of vmap": lambda f: jax.grad(lambda x: jax.vmap(f)(jnp.stack([x, 2 * x])).sum()),
    "hessian": jax.hessian,
    "third order": lambda f: jax.grad(lambda x: jax.jvp(jax.grad(f), [x], [x])[1].sum()),
    "scan and checkpoint": lambda f: jax.grad(
        lambda x: jax.lax.map(jax.checkpoint(f), jnp.stack([x, 2 * x])).sum()
    ),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_transforms_agree_with_the_dense_form_under_jit(name, x64):
    mask, x = graph(), numbers((4, 2))
    got, expected = (
        jax.jit(TRANSFORMS[name](lambda x, layer=layer: (layer(mask, x) ** 2).sum()))(x)
        for layer in (attention, dense_attention)
    )
    assert_allclose(got, expected, atol=1e-10, strict=True)


def test_an_operand_that_devices_share_gets_the_sum_of_their_gradients():
    mask, scores, x = graph(), numbers((8,)), numbers((4, 2))
    mesh, spec = jax.sharding.Mesh(jax.devices("cpu")[:2], "d"), jax.sharding.PartitionSpec
    assert mesh.size == 2

    def layer(scores, x):
        return fbj.einsum("ij,jd->id", mask, x, values=fbj.softmax(mask, scores, 1))

    by_column = spec(None, "d")
    spread = jax.shard_map(layer, mesh=mesh, in_specs=(spec(), by_column), out_specs=by_column)
    got, expected = (
        jax.jit(jax.grad(lambda *a, f=f: (f(*a) ** 2).sum(), (0, 1)))(scores, x)
        for f in (spread, layer)
    )
    jax.tree.map(lambda a, b: assert_allclose(a, b, atol=1e-5), got, expected)
    columns = jax.device_put(x, jax.sharding.NamedSharding(mesh, by_column))
    assert layer(scores, columns).devices() == columns.devices()
    assert not layer(scores, x).committed


def test_patterns_of_one_shape_are_told_apart_within_one_program():
    first, second = graph(1), graph(2)
    both = jax.jit(lambda x: [fbj.einsum("ij,j->i", t, x) for t in (first, second)])
    assert [y.tolist() for y in both(jnp.arange(4.0))] == [[1, 3, 5, 3], [2, 4, 2, 4]]


def test_a_call_outside_jit_does_not_keep_its_pattern():
    t = graph()
    alive = weakref.ref(t)
    fbj.einsum("ij,j->i", t, jnp.ones(4))
    del t
    gc.collect()
    assert alive() is None


def test_gradients_follow_the_entries_of_a_vast_pattern():
    far = 2**40
    t = fb.from_coords([[0, far, far], [1, 0, 1]], 1.0, (far + 1, 2))

    def loss(scores, x):
        return fbj.einsum("ij,j->", t, x, values=fbj.softmax(t, scores, 1))

    gradients = jax.jit(jax.grad(loss, (0, 1)))(jnp.zeros(3), jnp.array([2.0, 6.0]))
    assert [x.tolist() for x in gradients] == [[0, -1, 1], [0.5, 1.5]]


@pytest.mark.parametrize(
    ("held", "given", "result"),
    [
        ("float64", "float32", "float32"),
        ("bool", "bfloat16", "bfloat16"),
        ("int32", "int16", "int32"),
        ("float32", "complex64", "complex64"),
    ],
)
def test_dtypes_promote_as_in_jax(held, given, result):
    t = graph().astype(held)
    got = jax.jit(lambda x: fbj.einsum("ij,j->i", t, x))(np.array([0, 2, 4, 6], given))
    assert (got.dtype.name, got.tolist()) == (result, [2, 6, 10, 6])


def test_what_cannot_be_taken_is_refused_with_the_way_out():
    t, x = graph().astype("float32"), jnp.ones(4)
    for operand, words in (
        (t[0], "only the pattern may be sparse"),
        (t[0].to_jax(), "only the pattern may be sparse"),
        (x.astype(jnp.float8_e5m2), "astype"),
    ):
        with pytest.raises(TypeError, match=f"einsum: .*{words}"):
            fbj.einsum("ij,j->i", t, operand)
    with pytest.raises(TypeError, match=r"fibril\.asarray"):
        fbj.einsum("ij,j->i", t.to_jax(), x)
    with pytest.raises(TypeError, match="close over"):
        jax.jit(lambda t: fbj.einsum("ij,j->i", t, x))(t)
    with pytest.raises(OverflowError, match="jax_enable_x64"):
        fbj.einsum("i,i", fb.asarray([2**40]), [1])
    with pytest.raises(ValueError, match="einsum: the result's 'k'"):
        fbj.einsum("ij,j->k", t, x)
    with pytest.raises(ValueError, match="'i' has extent 1"):
        fbj.sampled("ii,j->ij", jnp.ones((4, 1)), x, mask=t)
    with pytest.raises(TypeError, match="softmax: the values are int32"):
        fbj.softmax(t, jnp.arange(8), 1)
    with pytest.raises(ValueError, match="CPU only"):
        jax.jit(lambda x: fbj.einsum("ij,j->i", t, x)).trace(x).lower(lowering_platforms=("tpu",))


def test_the_completion_example_predicts_cells_that_it_never_saw():
    script = example("cp_completion.py")
    seen, unseen = script["planted_cells"]((30, 25, 20), rank=3, count=4000)
    factors = script["complete"](seen, rank=3, steps=400)
    assert script["relative_error"](factors, unseen) < 0.02
