"""Every tuned value of rule learning, with how it was found.

Those for paths were tried on the validation facts of wn18rr, codex-s and kinship, and those for rows on six tables;
docs/benchmarks.md names the data that was set aside. A value that says nothing of a trial is a plain choice.
"""

from typing import NamedTuple

# For both kinds of rule.
FOLDS = 5  # one part in so many is held out
LIKELIHOOD_RATIO = 100  # over the baseline, on held-out facts. Noise reaches it at most once in so many times
NEWTON_STEPS = 3  # in each round of selection
SETTLED = 0.5  # a Newton step that promises less than half this log-likelihood is the last
MOSTLY = 0.9  # the share of values that must be amounts, or alone, for an operator to count as such

# Which operators only rename the target.
RENAMED_SHARE = 0.9  # of the target's subjects must have it
RENAMED_CORRELATION = 0.9999  # leaves room for rounding after a change of unit

# Which kind of rule a target gets.
FEWEST_ROWS = 10
MOST_CLASSES = 30
FEW_CLASSES, FEWEST_ROWS_IN_A_GRAPH = 4, 50  # for tests to be tried beside paths, where there are no amounts
MOST_NUMBERED_CLASSES = 10  # a target with more different numbers is an amount
NAMES_SHARE = 0.2  # numbers can be names of rows only if there are at least this share as many as there are subjects
PATHS_MUST_GAIN = 0.9  # their loss must be below this share of the tests', as tests need no other rows to answer

# The search for paths.
USUAL_LINKS = 3
MOST_LINKS = 5  # 0.02 more in wn18rr's mean reciprocal rank than 4
WELL_CONNECTED = 0.9  # longer paths are sought only while fewer of the questions have any
SEARCHED_LINKS = 6000  # questions times the mean degree. For wn18rr, 1,200 questions gain 0.005 over 300
FEWEST_SEARCHED = 150  # questions
WALKS_A_QUESTION = 120  # 200 gain 0.003 over 60 on wn18rr
A_LINK_MORE = 0.7  # multiplies a path's promise. 0.3 and 1 lose 0.002
LEAST_SUPPORT = 2  # questions that a term must help
PATHS_WEIGHED = 80  # 120 gain 0.002 over 60 on codex-s, and 150 nothing on wn18rr
SHORTLIST = 6  # times as many are compared for variety
TRIAL_QUESTIONS = 8  # to see what each path costs
MOST_WORK_A_PATH = 30_000  # links followed for a question, which the engine does in about a millisecond

# The other terms that are tried.
PRIOR_STEPS, PRIOR_CONSTANTS, CONSTANTS = 8, 8, 16
LEAST_CONSTANT_SUPPORT = 4
WIDEST_TEST = 50  # a subject with more values of an operator suggests no constants by them, as they take long to count
LEAST_EXCLUDED = 0.5  # facts that a step would share with the target by chance, for sharing none to mean anything

# The fit of paths.
PATH_CLAUSES = 50
MOST_QUESTIONS = 1000  # 6,000 gain 0.005 on wn18rr, in four times the time
MOST_HELD_OUT = 200  # with 100, weak but real rules of wn18rr were taken for noise
REACHED_DRAWS, BLIND_DRAWS = 28, 8  # wrong answers for each question
CURVATURE_DRAWS = 3
GIVEN_AWAY = 1.5  # a loss below this, with no look at the subject, is too good to be true
PRIOR_ADDITIONS = (4,)
PATH_ADDITIONS = (0.08, 0.2, 0.32, 0.32, 0.24)  # in each round, as shares of the most clauses
PATH_RIDGE = 1.0  # ranks on wn18rr are the same from 0.05 to 1, probabilities get truer, and umls gains 0.01 over 0.4
TERM_COST = 1.5  # the log-likelihood that a clause must add
COST_A_QUESTION = 0.003  # and so much more for each question. With 0.001 there are half as many more clauses, for 0.001
COST_A_LINK = 0.25  # and so large a share more for each further link
ANSWERS = 100  # that `likely-OP` gives at most
MOST_SCREENED = 20_000  # subjects for missing facts, and facts for doubtful ones

# The tests of rows.
THRESHOLDS = 48  # for a column. 24 and 64 do about as well, and more put a planted threshold nearer its place
MOST_LABELS = 30  # of a column
LEAST_ROWS = 3  # that a label must have
MISSING_MARKS = 2  # different words that a column of numbers may hold in any number
MOST_TESTS = 3  # in a clause

# Boosting, which suggests rules. On the six tables, the mean area under the curve moves by under 0.005 if any of
# these is halved or doubled.
ROUNDS, ROUNDS_A_CLASS = 300, 10
RATE = 0.2
SAMPLED = 0.5  # of the rows, in each round
MOST_SAMPLED = 10_000
COLUMN_SHARE, FEWEST_COLUMNS, MOST_COLUMNS = 0.25, 5, 100  # in each round
LEAF_RIDGE = 4.0
TEST_COST = 2.0  # the log-likelihood that a further test must add
POOL = 400  # rules that are handed on


class Style(NamedTuple):
    """A way to choose among the suggested rules."""

    smoothing: float  # the share of boosting's predictions in what the weights are fitted to; the rest is the truth
    cost: float  # the log-likelihood that a clause must add
    cost_a_test: float  # and so much more for each further test


# The fit of rows.
SHARP = Style(0.0, 5.0, 1.5)  # a few rules, each beyond doubt. It finds planted rules and little else
SMOOTH = Style(0.9, 0.08, 0.15)  # many small effects. Smoothing gains 0.013 in the area under the curve
FEW_CLAUSES = 8  # with more, the sharp style must win by a standard error, as it often wins by luck on real tables
ROW_CLAUSES = 30
ROW_ADDITIONS = (0.25, 0.5, 0.5, 0.4, 0.4)  # in each round, as shares of the most clauses
ROW_RIDGE = 1.5  # 0.5 loses 0.001, and 8 loses 0.002
ROWS_TO_DOUBLE_COST = 3000  # so that a large table does not fill the list with tiny effects
LEAST_NOISE = 0.02  # as a share of a number's variance
ALIKE_RULES = 0.8  # the correlation from which one rule repeats another. It costs 0.001, and 0.7 no more
ALIKE_PATHS = 0.97
ENOUGH_HIDDEN_ROWS = 1000  # further folds are tried only until so many rows have been hidden
LIKE_IN_A_TRIAL = 0.7  # the share of their rows that two rules must have in common to count as the same
