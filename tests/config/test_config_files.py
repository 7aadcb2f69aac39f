import pytest

from autoaug.config.files import shipped
from autoaug.config.job import read_job
from autoaug.config.options import SearchOptions
from autoaug.config.recipe import load_recipe
from autoaug.config.space import load_space
from autoaug.errors import ConfigError


@pytest.fixture
def written(tmp_path):
    def write(content, encoding="utf-8"):
        (tmp_path / "mine.yaml").write_text(content, encoding=encoding)
        return str(tmp_path / "mine.yaml")

    return write


def test_an_alias_ties_leaves_into_one_dimension(written):
    space = load_space(
        written("""
method:
  kind: soft-eda
  copies: {integer: [1, 4], default: 2}
  operations:
    swap: {magnitude: &m {log_uniform: [1e-2, 0.5]}}
    delete: {magnitude: *m}
""")
    )
    assert space.defaults == {"copies": 2, "operations.swap.magnitude": 0.01}
    method = space.at({"operations.swap.magnitude": 0.3})
    assert (method.copies, method.operations["delete"].magnitude) == (2, 0.3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("method: {kind: soft-eda, probability: {uniform: [0, 2]}}", "probability.*less than or equal to 1"),
        ("method: {kind: soft-eda, probability: {uniform: [1, 0]}}", "first bound"),
        ("method: {kind: soft-eda, probability: {uniform: 1}}", "probability"),
        ("method: {kind: soft-eda, copies: {uniform: [1, 4]}}", "copies"),
        ("method: {kind: soft-eda, copies: {choice: [1], default: 2}}", "outside"),
        ("method: {kind: soft-eda, copise: 2}", "copise: no such field"),
        ("method: {kind: eda}", "'soft-eda'"),
        ("method: {kind: none}\nstart: [{copies: 2}]", "start: copies"),
        ("method: {kind: none}\nmethod: {kind: dnd}", "given twice"),
        ("method: &loop {kind: *loop}", "levels"),
        ("method: [", "can't be read as YAML"),
        ("description: only", "method"),
        ("", "field: value"),
    ],
)
def test_a_wrong_space_is_refused_with_its_cause(written, content, cause):
    with pytest.raises(ConfigError, match=cause):
        load_space(written(content))


def test_a_small_file_that_stands_for_a_huge_one_is_refused(written):
    levels = [f"l{depth}: &l{depth} [{', '.join([f'*l{depth - 1}'] * 9)}]" for depth in range(1, 12)]
    with pytest.raises(ConfigError, match="values"):
        load_space(written("\n".join(["l0: &l0 [1]", *levels])))


def test_a_misspelt_name_gets_the_nearest_one():
    with pytest.raises(ConfigError, match="Did you mean 'cutoff'"):
        load_space("cutof")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_recipe_reads_as_editors_save_it(written, encoding):
    recipe = load_recipe(written("# café\r\nsteps: 5\r\nlearning_rate: 2e-5\r\n", encoding))
    assert (recipe.steps, recipe.learning_rate) == (5, 2e-5)


@pytest.mark.parametrize(
    ("text", "seconds"), [("90", 90), ("90s", 90), ("10m", 600), ("1h30m", 5400), (2.5, 2.5)]
)
def test_durations(text, seconds):
    assert SearchOptions(time_budget=text).time_budget == seconds


@pytest.mark.parametrize("name", sorted(shipped("jobs").keys() - {"kuberay-rayjob"}))
def test_every_shipped_job_names_real_options_spaces_and_recipes(name):
    job = read_job(name)
    assert job.mistakes == []
    assert job.cells
    for space in {cell.options.space for cell in job.cells} - {None}:
        load_space(space)
    for recipe in {cell.options.recipe for cell in job.cells if isinstance(cell.options.recipe, str)}:
        load_recipe(recipe)


def test_a_grid_crosses_its_axes_and_the_narrower_setting_wins(written):
    job = read_job(
        written("""
max_length: 64
datasets: [trec, {dataset: imdb, max_length: 256}]
sizes: [100, {shots: 5}, all]
seeds: [0, 1]
arms: {plain: none, tuned: {space: eda, search: true}}
""")
    )
    assert len(job.cells) == 2 * 3 * 2 * 2
    assert {(cell.options.dataset, cell.options.max_length) for cell in job.cells} == {
        ("trec", 64),
        ("imdb", 256),
    }
    assert {cell.size for cell in job.cells} == {"100 rows", "5-shot", "all"}


def test_an_arm_that_names_a_space_leaves_blank_rows_alone_unless_asked(written):
    job = read_job(written("dataset: trec\narms: {a: none, b: {space: eda, unlabeled: null}, c: {}}"))
    assert [cell.options.unlabeled for cell in job.cells] == ["none", None, None]
    assert read_job(written("dataset: trec\nspace: eda")).cells[0].options.unlabeled is None
