import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics.pairwise import pairwise_kernels

from napari_av import Settings
from napari_av.classify import kondermann
from napari_av.classify.huang.lda import CrossValidation, photo_folds
from napari_av.classify.huang.selection import genetic_search, greedy_search, neighbor_weights

INFORMATIVE = {3, 11, 20, 37}


@pytest.fixture(scope="module")
def problem():
    rng = np.random.default_rng(0)
    is_artery, samples = rng.random(4000) < 0.5, rng.normal(size=(4000, 40)).astype(np.float32)
    samples[:, sorted(INFORMATIVE)] += is_artery[:, None]
    return samples, is_artery, photo_folds(np.arange(4000) // 200)


def test_fitness_equals_scikit_learn_fold_by_fold(problem):
    samples, is_artery, folds = problem
    genes = np.arange(40) < 15
    expected = [
        LinearDiscriminantAnalysis(priors=[0.5, 0.5])
        .fit(samples[folds != fold][:, genes], is_artery[folds != fold])
        .score(samples[folds == fold][:, genes], is_artery[folds == fold])
        for fold in range(10)
    ]
    assert CrossValidation(*problem).fitness(genes[None]) == pytest.approx(
        np.mean(expected), abs=2e-3
    )


def test_genetic_search_keeps_its_level_and_finds_the_signal(problem):
    validation = CrossValidation(*problem)
    pool, fitness = genetic_search(validation, level=6, population=40, generations=15, seed=1)
    assert (pool.sum(axis=1) == 6).all()
    assert set(np.flatnonzero(pool[0])) >= INFORMATIVE
    again = genetic_search(validation, level=6, population=40, generations=15, seed=1)
    assert np.array_equal(again[1], fitness)


@pytest.mark.parametrize("forward", [True, False])
def test_greedy_search(problem, forward):
    validation, selected = CrossValidation(*problem), np.arange(40) < 9
    changed = selected.copy()
    changed[9 if forward else 0] = forward
    shortcut = neighbor_weights(validation, selected, forward=forward)[0]
    assert shortcut == pytest.approx(validation.weights(np.flatnonzero(changed)), abs=1e-8)
    assert set(np.flatnonzero(greedy_search(validation, forward=forward, level=4))) == INFORMATIVE


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "sigmoid"])
def test_kernels_equal_scikit_learn(kernel):
    a, b = np.random.default_rng(0).normal(size=(2, 7, 60))
    options = {"gamma": 0.0625, "coef0": int(kernel == "poly"), "filter_params": True}
    expected = pairwise_kernels(a, b, kernel, **options)
    assert kondermann.kernel_matrix(kernel, a, b) == pytest.approx(expected)


def test_equation_2():
    artery, vein = np.array([(1, 0), (0, 1), (0.7, 0.4), (0.2, 0.9)]).T
    assert kondermann.confidence(artery, vein) == pytest.approx([1, 1, 0.5, 1 - 0.05**0.5])


def test_multiclass_pca_has_a_block_per_class():
    vectors = np.random.default_rng(0).normal(size=(2000, 30))
    is_artery = np.arange(2000) < 1000
    vectors[is_artery, 4] *= 5
    vectors[~is_artery, 9] *= 9
    components = kondermann.multiclass_pca(vectors, is_artery)
    assert components.shape == (60, 30)
    assert np.abs(components[::20]).argmax(axis=1).tolist() == [9, 4, 9]


@pytest.mark.parametrize(
    ("method", "kernel"),
    [("roi-mlp", "rbf"), *(("roi-svm", k) for k in ("rbf", "linear", "poly", "sigmoid"))],
)
def test_classifiers_separate_what_is_separable(method, kernel):
    vectors = np.random.default_rng(0).normal(size=(900, 24)).astype(np.float32)
    is_artery = np.arange(900) % 2 == 0
    vectors[is_artery, :3] += 4
    model = kondermann.fit_patch_model(
        method, vectors[:600], is_artery[:600], Settings(), kernel=kernel
    )
    assert np.mean((model.predict(vectors[600:]) > 0.5) == is_artery[600:]) > 0.97
