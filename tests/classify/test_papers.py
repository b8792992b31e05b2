import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics.pairwise import pairwise_kernels

from napari_av import Settings
from napari_av.classify.huang.lda import CrossValidation, photo_folds
from napari_av.classify.huang.selection import (
    Search,
    genetic_search,
    greedy_search,
    mate,
    mutate,
    neighbor_weights,
)
from napari_av.classify.kondermann import model as kondermann
from napari_av.classify.kondermann.fitting import fit_patch_model, multiclass_pca
from napari_av.classify.kondermann.patches import as_pictures, mirrored
from napari_av.classify.model_files import load_model, save_model

INFORMATIVE = {3, 11, 20, 37}


@pytest.fixture(scope="module")
def problem():
    rng = np.random.default_rng(0)
    is_artery, samples = rng.random(4000) < 0.5, rng.normal(size=(4000, 40)).astype(np.float32)
    samples[:, sorted(INFORMATIVE)] += is_artery[:, None]
    return samples, is_artery, np.arange(4000) // 200


def validation_of(samples, is_artery, photos, constant_cost=0.05):
    return CrossValidation(samples, is_artery, photos, scored=4000, constant_cost=constant_cost)


def test_fitness_equals_scikit_learn_fold_by_fold(problem):
    samples, is_artery, photos = problem
    folds = photo_folds(photos)
    genes = np.arange(40) < 15
    expected = [
        LinearDiscriminantAnalysis(priors=[0.5, 0.5])
        .fit(samples[folds != fold][:, genes], is_artery[folds != fold])
        .score(samples[folds == fold][:, genes], is_artery[folds == fold])
        for fold in range(10)
    ]
    assert validation_of(*problem).fitness(genes[None]) == pytest.approx(
        np.mean(expected), abs=2e-3
    )


def test_genetic_search_reaches_its_level_and_finds_the_signal(problem):
    validation, search = validation_of(*problem), Search(level=6, population=40, generations=15)
    pool = genetic_search(validation, search, seed=1)
    assert pool.genes[0].sum() == 6
    assert set(np.flatnonzero(pool.genes[0])) >= INFORMATIVE
    assert np.array_equal(genetic_search(validation, search, seed=1).fitness, pool.fitness)


def test_the_first_pool_has_mixed_levels(problem):
    pool = genetic_search(validation_of(*problem), Search(level=10, target_fitness=0.01))
    assert set(pool.genes.sum(axis=1)) == set(range(2, 21))


def test_the_search_stops_at_the_target_fitness_or_the_last_generation(problem):
    validation, small = validation_of(*problem), {"level": 6, "population": 30, "generations": 12}
    assert len(genetic_search(validation, Search(**small)).history) == 13
    history = genetic_search(validation, Search(**small, target_fitness=0.75)).history
    assert max(history[:-1]) < 0.75 <= history[-1]


@pytest.mark.parametrize(("p_pres", "ones_given"), [(0.2, 4), (0.5, 10), (0.9, 18)])
def test_p_pres_is_the_share_of_ones_that_a_mother_gives(p_pres, ones_given):
    mother, father = np.arange(60) < 30, (np.arange(60) >= 20) & (np.arange(60) < 50)
    daughter, son = mate(mother, father, Search(p_pres=p_pres), np.random.default_rng(0))
    assert (son & ~father).sum() == ones_given
    assert (daughter != mother).sum() == 20
    assert np.array_equal(daughter.astype(int) + son, mother.astype(int) + father)


@pytest.mark.parametrize(("before", "after"), [(20, 29), (97, 100), (100, 100), (200, 191)])
def test_mutation_leads_toward_the_level(before, after):
    genes = np.arange(455) < before
    mutant = mutate(genes, Search(), np.random.default_rng(0))
    assert mutant.sum() == after
    assert 8 <= (mutant != genes).sum() <= 9


def test_only_features_that_are_constant_in_a_photo_cost_fitness(problem):
    samples, is_artery, photos = problem
    noise = np.random.default_rng(1).normal(size=(20, 40)).astype(np.float32)[photos]
    table = np.hstack([samples, noise])
    plain, costly = (validation_of(table, is_artery, photos, cost) for cost in (0, 0.05))
    genes = np.arange(80) < np.array([[40], [43], [50]])
    assert plain.fitness(genes) - costly.fitness(genes) == pytest.approx([0, 0.0075, 0.025])


@pytest.mark.parametrize("forward", [True, False])
def test_greedy_search(problem, forward):
    validation, selected = validation_of(*problem), np.arange(40) < 9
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
    assert kondermann.kernel_sums(kernel, a, b, np.eye(7)) == pytest.approx(expected)


def test_equation_2():
    artery, vein = np.array([(1, 0), (0, 1), (0.7, 0.4), (0.2, 0.9)]).T
    assert kondermann.confidence(artery, vein) == pytest.approx([1, 1, 0.5, 1 - 0.05**0.5])


def test_multiclass_pca_has_a_block_per_class():
    vectors = np.random.default_rng(0).normal(size=(2000, 30))
    is_artery = np.arange(2000) < 1000
    vectors[is_artery, 4] *= 5
    vectors[~is_artery, 9] *= 9
    components = multiclass_pca(vectors, is_artery)
    assert components.shape == (60, 30)
    assert np.abs(components[::20]).argmax(axis=1).tolist() == [9, 4, 9]


@pytest.mark.parametrize(
    ("method", "options"),
    [
        *(("profile-mlp", {"hidden": sizes}) for sizes in ((40,), (9, 5))),
        *(("profile-svm", {"kernel": name}) for name in ("rbf", "linear", "poly", "sigmoid")),
    ],
)
def test_saved_classifiers_separate_what_is_separable(method, options, tmp_path):
    vectors = np.random.default_rng(0).normal(size=(900, 54)).astype(np.float32)
    is_artery = np.arange(900) % 2 == 0
    vectors[is_artery, 7:10] += 4
    model = fit_patch_model(method, vectors[:600], is_artery[:600], Settings(), **options)
    save_model(model, tmp_path / "model.npz")
    artery = load_model(tmp_path / "model.npz").predict(vectors[600:])
    assert np.mean((artery > 0.5) == is_artery[600:]) > 0.97


@pytest.mark.parametrize(("patch", "size", "images"), [("profile", 54, 2), ("roi", 507, 4)])
def test_mirroring_turns_a_patch_over_and_keeps_its_colors(patch, size, images):
    vectors = np.tile(np.random.default_rng(0).normal(size=size), (50, 1))
    picture = as_pictures(vectors, patch)[0]
    expected = {picture[::a, ::b].tobytes() for a in (1, -1) for b in (1, -1)}
    found = as_pictures(mirrored(vectors, patch, np.random.default_rng(0)), patch)
    assert {own.tobytes() for own in found} == expected
    assert len(expected) == images
