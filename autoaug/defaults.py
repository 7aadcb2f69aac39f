"""The tuned numbers of splitting, searching and training, each with its reason.

docs/results.md has the measurements.
"""

# Splits.
FOLDS = 3  # Each fold costs a training. With three, each model still sees two thirds of the rows.
FEWEST_VALIDATION_ROWS = 100  # Fewer would choose by luck, so cross-validation takes their place...
FEWEST_VALIDATION_GROUPS = 20  # ...as it does where the rows are near copies of a few texts...
VALIDATION_COVERAGE = 0.95  # ...or where their classes make up less than this share of the data.
MOST_VALIDATION_ROWS = 500  # Every trial scores them all, and more would cost as much as its training.
ROWS_FOR_ONE_SET_ASIDE = 5  # To validate on under --imbalance. The other four keep the tail long.
SCORE_BANDS = 10  # The strata of a regression. A subset of 100 rows then has ten from each.
MOST_UNLABELED_ROWS = 2000  # Every trial that self-trains has to read them all.
# Below this share of the greatest entropy (about 76 rows to 24), accuracy would reward ignoring a class.
EVEN_ENOUGH = 0.8

# Encoders. The cheapest comes first, since it wins a tie.
ENGLISH_ENCODERS = ("sentence-transformers/all-MiniLM-L6-v2", "intfloat/e5-small-v2")
MULTILINGUAL_ENCODERS = ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",)
FOREIGN_SHARE = 0.3  # Of texts that look foreign. Jargon and names make some English rows look so too.
PROBE_ROWS = 300  # Enough to tell two encoders apart, in a few seconds.
PROBE_ROWS_A_CLASS = 4  # Many classes need more rows than that...
MOST_PROBE_ROWS = 1200  # ...but the probe's cost grows with the cube of its rows.
RIDGE_PENALTY = 0.5  # Of the probe's and the screen's head, for features of unit length.

# The control's recipes.
BATCH_SIZE = 16
STEPS_A_ROOT_ROW = 6  # Ten passes over 100 rows. Three times as many gained 0.4 points.
FEWEST_STEPS = 30
TRAINED_LAYERS, LEARNING_RATE = 6, 1e-4  # Six layers gained 0.7 points over three.
SHALLOW_LAYERS, SHALLOW_RATE = 3, 3e-4
HEAD_RATE = 2e-3
FEW_ROWS_A_CLASS = 4  # Below this, holding a row out of a class changes its size by a third or more.
FOLD_WORK = 1.5e10  # Steps times tokens a row times parameters: 50 steps of MiniLM on 27 tokens.
# The first recipe won 15 of 16 searches, so the last ones are tried only where it loses.
RECIPES_ALWAYS_TRIED = 3

# Training.
# Of the logistic head, for features of unit length. It is on the summed loss, so more rows weaken it.
HEAD_PENALTY = 0.05
# Of the head for tags. Frozen features need 0.25 on clear tags, and 4 on vague ones.
FROZEN_TAG_PENALTIES, TUNED_TAG_PENALTY = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0), 0.25
ALIGNMENT_ROUNDS = 10  # Each brings pseudo-labels nearer to the labels' class shares, and costs little.

# Labelling unlabelled texts.
FEWEST_UNLABELED_ROWS = 10  # Fewer can't be worth three trainings in place of one.
POOL_TOKENS, EXTRA_TOKENS = 60_000, 120_000  # A training's most: 2,000 and 4,000 texts of two lines.
LEAST_SAMPLE = 400  # Of those rows, however long they are.
TEACHER_PENALTY = 1.5  # Of the frozen teachers' head. From 1 to 3 did alike, and 0.2 lost a point.
POOL_WEIGHT = 3  # Of the pool in that head, in multiples of the labelled rows.
LABELLING_ROUNDS = 5  # The first adds two points, and later ones little.
SHARPNESS = 8  # Of those rounds' soft labels. At 2, many classes blur into each other.
STUDENT_SHARPNESS = 4  # The same for the student's labels, at a temperature of 1.
SHIFT_CORRECTION = 1.6  # A head that makes mistakes shows only a part of a change in the classes' shares.
STRANGER_PENALTY, STRANGER_QUANTILE = (
    10,
    0.03,
)  # Drops a text that is stranger than 97% of the labelled.
SCORING_SHARE_OF_STEPS = 1 / 3  # For each of the two trainings that score the fine-tuned teacher.
# The frozen head gains from its rounds, which its score does not show, so a tie leaves it most votes.
LEAD_FOR_HALF_THE_VOTE, VOTE_SCALE = 0.12, 0.05
LEAST_VOTE = 0.08  # A fine-tuned teacher with less is not worth training.

# Policies.
TRIALS = 20  # Of the first space. More found nothing better.
TRIALS_FOR_ONE_OF_DND = 21  # DND can't be screened, and one training of it costs two or three others.
FEWEST_TRIALS_WITH_DND = 3
LONG_TEXT_TOKENS = 64  # On longer texts, DND would add half to the time of a search...
LONG_TEXT_WORK = 7.5e10  # ...which matters once a trial is this much work.
# Of the difference between two trials' smooth scores on one row. The likeliest recipe or policy keeps its
# place unless another leads it by this much over the root of the rows: 2 points on 100 rows.
ROW_DEVIATION = 0.2
SCREEN_SHARE_OF_DEVIATION = 0.25  # Two screens differ far less, since no training draws lots.
LONGEST_LAG = 7  # With more trials than this in the air, TPE would have nothing to learn from.
ALIKE_FAILURES = 3  # So many first trials that fail alike point to the set-up, and not to a policy.

# Confirmation.
FEWEST_SEEDS = 2  # One seed would hide how much seeds differ.
MOST_SEEDS = 3
# A verdict is settled early only where the gain is this far beyond, or short of, its interval's margin.
CLEAR_GAIN, HOPELESS_GAIN = 1.5, 0.9

# Time budgets.
FEWEST_TRIALS = 2
STARTING_SECONDS = 15  # Ray, torch and the model.
CLOSING_SECONDS = 5  # Statistics, publishing and stopping Ray.
TUNING_SHARE = 0.35  # The most of a budget that goes on the control's recipes.
FORECAST_SLACK = 1.15  # Trials vary in length, and so does the load on a machine.
