"""Every tuned value of the stream detector.

They were chosen together, by their scores on NAB and on four families of labelled series. docs/benchmarks.md gives the
method, and `benchmarks/streams.py --left-out` tries the weights nearby. Where a value has a reason of its own, that
stands beside it.

A row's *evidence* is how strongly it speaks against the stream being normal. Evidence of 1 is an anomaly score of 0.5,
which by default raises an alarm.
"""

# What is remembered, in rows

WARM_UP = 100  # a stream's first rows are only learned from
MEMORY = 32_768  # three weeks of minute rows, which a week's cycle needs
NEAR_MEMORY = 4_096  # searched for the latest rows' shape, and for each signal's nearest neighbour
PERIODS_SEARCHED = 2.15  # the search goes further back if it takes that to hold so many periods, or weeks
CYCLE_MEMORY = 8_192  # of deviations from the cycle, so that those from before it was learned soon go
SETTLING_SHARE = 0.1  # of a young stream's rows, in which the forecaster is still wild
DELAY = 64  # before a row joins the memory: the start of a change must not vouch for the rest of it

# The clock

STEP_TOLERANCE = 0.26  # of the usual step; a row that is so nearly on time confirms the step
STEP_TRUSTED_AT = 8  # confirmations, before a longer pause counts as a gap
STEP_MOST_CONFIDENCE = 32  # confirmations that count, so that a new step is soon adopted
STEP_PENALTY = 3  # confirmations that are lost to each other step
GAP_STEPS = 1.74  # a longer pause is a gap: two steps, less the tolerance

# The forecaster

ANALOGUE_ROWS = 8  # the latest rows, by which analogues are chosen
SHAPE_ROWS = 32  # the latest rows, whose shape is compared with every earlier one
LAGS = 5  # analogues, and periods; the median over so many ignores an anomaly at one or two of them
SHORTEST_LAG = 4
LAG_CONTRAST = 4  # a period that fits half as well has a sixteenth of the say
ALIKE_FIT = 0.1  # of the spread; periods that fit so closely are equals, and outvote an anomaly at one of them
CYCLE_DIP = 0.35  # of the greatest distance at a shorter lag: a cycle that is so clear is preferred to the latest rows
POOR_FIT = 1.5  # the distance between unrelated rows, in mean deviations
SPREAD_ROWS = 300  # over which the stream's mean and mean deviation fade
PERIOD_ROWS = 300  # the least number over which the fit of a period fades
TREND_ROWS = 4, 32  # the means over so many of the latest rows are features of the regression
FORGETTING = 0.999  # of the regression's moments, at each row
RIDGE = 10.0
OUTLIER_FLOOR = 0.3  # of the mean error; smaller errors all have the same weight in the regression
LEVERAGE_LIMIT = 10  # times the mean error; a row with a feature so large has half the weight
ERROR_ROWS = 100  # over which the mean error fades
ERROR_ROWS_A_STEP = 20  # and so many more for each step of the horizon
OPTIMISM = 2.0  # errors on rows that a fit has seen are too small by this many times the horizon, over the rows
FIRST_WIDTH = 1.6  # half of the 80% interval, in mean errors, as for normal errors
WIDTH_RATE = 4  # how quickly that width adapts, over the rows of the mean error
WIDTH_FEWEST_ROWS = 50
WILD_VALUE = 10  # times the middle 98%, from the median; one such value is kept from the forecaster

# The votes of the signals

WINDOWS = 1, 3, 9, 27  # rows, over which the level and the deviation from the cycle are averaged
WINDOW_WEIGHTS = 0.4, 0.83, 0.2, 0.28
WEIGHTS = {"level": 1.7, "cycle": 0.8, "error": 0.18, "noise": 0.8, "shape": 1.35}
COUNTER_ROWS = 1_024  # a column is a counter if, over so many rows,
COUNTER_SHARE = 0.9  # it moves one way so nearly always
COUNTER_SPREAD = 10  # times its usual rate, which stands in for the spread of a counter's values
FEWEST_SAMPLES = 20  # from which a signal's quantiles are taken
MOST_SPREAD = 3.0  # times the middle 98%
FINEST_SPREAD = 0.03  # a signal that varies by less than this share of the values' spread is not magnified further
NEAR_ENOUGH = 0.0003  # of the spread; the search for a nearer neighbour stops here
REPEAT_SHARE = 0.7  # of its vote is left to a sample that one earlier episode has had
ONSET_SHARE = 0.5  # is added if the rows that have not yet joined the memory lack it too
OUTLYING_VOTE = 0.12  # for being far from the median, even beside a known sample
OUTLYING_SHAPE_VOTE = 0.55
SPIKE_VOTES = 0.65  # of the signals of single rows, which make a spike
SPIKE_OVER_VOTES = 0.37  # below which it is over
ECHO_VOTES = 0.5  # of the longer windows, which show that they still hold the spike
ECHO_MOST_VOTES = 0.4  # of those that then count,
ECHO_SHARE = 0.02  # and this share of them besides
BASELINE_ROWS = 300  # over which the mean of the votes fades; that mean is taken off them
BASELINE_MOST_STEP = 0.25  # the most by which one row counts as above that mean
LEAST_SHARE = 0.01  # of the votes is left after that, so that calm rows are still ranked
YOUTH_ROWS = 80  # records are often broken early on, so at this age votes count half
FOR_EACH_EPISODE = 0.14  # the votes that are needed rise by this share with each episode,
EPISODE_ROWS = 2_000  # and fall back over so many rows
FOR_EACH_COLUMN = 0.7  # they rise by this share with the log of the number of columns,
FOR_ALL_COLUMNS = 1.4  # up to this share
RANGE_MARGIN = 0.15  # of the middle 98%, on each side of the expected range

# Agreement among columns

AGREEMENT_WEIGHT = 0.5
AGREEMENT_ROWS = 2_000  # over which the covariance fades

# Run lengths: a run is unusual at RUN_FACTOR times the second longest so far, and some rows more

RUN_FACTOR = 4
STUCK_ROWS = 10  # more, for equal values
MISSING_ROWS = 20  # more, for missing values and for silence
RUN_LEAST_SHARE = 0.5  # of that limit; a shorter run is no evidence
RUN_KNEE = 3.5  # evidence, past which it grows with the root of the length: slowly, but up to any threshold

# Labels, and numbers that hop among a few levels

SETTLED_ROWS = 50  # with no new label, after which one is worth an alarm
RARE_LABEL_EVIDENCE = 1.2  # at most, for the second sight of a label whose first was unusual
LABEL_RATE = 0.1  # at which the forecasts of labels learn
MISSES_ALLOWED = 0.02  # a temporal memory whose mean surprise is above this is not trusted at all
MISSES_ROWS = 300  # over which that mean fades
ORDER_EVIDENCE = 2.0  # of a transition that a trusted memory did not foresee at all
CHANCES_NEEDED = 20  # a transition is out of order only if chance would have brought it this often by now
HOP_FIRST_TEST = 256  # rows, after which a column is first tested for hopping
HOP_ROWS = 1_024  # between later tests, and in each
HOP_LEVELS = 16  # across the stream's spread
HOP_DISTANCE = 0.7  # a column hops if its mean jump is over this share of a shuffled copy's,
HOP_VARIETY = 0.6  # with under this share of the copy's distinct jumps

# Episodes and incidents

CALM = 0.8  # of the evidence that starts one; below it a row is calm
CALM_ROWS = 10  # running, which end it
NEW_NORMAL_ROWS = 600  # after which what has not recovered is the new normal
HOLD_ROWS = 110  # for so long after an incident,
HOLD_FACTOR = 3.5  # the next needs so many times the evidence
