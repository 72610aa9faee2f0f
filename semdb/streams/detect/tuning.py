"""Every tuned value of the stream detector. docs/benchmarks.md says on which series they were chosen, and how.

Evidence of 1 is a score of 0.5, which by default raises an alarm.
"""

# What is remembered, in rows
MEMORY = 32_768  # three weeks of minute rows, which a week's cycle needs
NEAR_MEMORY = 4_096  # searched for the latest rows' shape, and for their levels
TURNS, WEEK = 2.15, 7 * 86_400  # levels are searched further back if it takes that to hold so many periods, or weeks
CYCLE_MEMORY = 8_192  # of differences from the cycle, so that those from before it was learned soon go
SETTLING = 0.1  # of a young stream's rows, in which the forecaster is still wild
WARM_UP = 100

# The forecaster
ANALOGUE_ROWS, SHAPE_ROWS = 8, 32
LAGS = 5  # the median over so many ignores an anomaly at one or two of them
LAG_CONTRAST = 4  # a period that fits half as well has a sixteenth of the say
ALIKE = 0.1  # of the spread; periods that fit so closely are equals, and outvote an anomaly at one of them
DIP = 0.35  # of the greatest distance at a shorter lag: a cycle that is so clear is preferred to the latest rows
FORGETTING, RIDGE = 0.999, 10.0
OPTIMISM = 2.0  # errors on rows that a fit has seen are too small by this many times the horizon, over the rows

# The votes of the signals
WINDOWS = 1, 3, 9, 27
WINDOW_WEIGHTS = 0.4, 0.83, 0.2, 0.28
WEIGHTS = {"level": 1.7, "cycle": 0.8, "step": 0.18, "noise": 0.8, "shape": 1.35}
AGREEMENT = 0.5  # the weight of the levels of the distance between columns
COUNTER_ROWS, COUNTER_SHARE = 1_024, 0.9  # a column that moves one way so nearly always is a counter
DELAY = 64  # rows, before one joins the memory: the start of a change must not vouch for the rest of it
SPREAD = 3.0  # at most, times the range of the middle 98%
NEAR_ENOUGH = 0.0003  # of the spread; the search for a nearer level stops here
FINEST = 0.03  # a signal that varies by less than this share of the values' spread is not magnified further
AGAIN = 0.7  # of its vote is left to a level that one episode has had
ONSET = 0.5  # is added if the rows that have not yet joined the memory lack it too
OUTLYING, OUTLYING_SHAPE = 0.12, 0.55  # the vote for being far from the median, even at a known level
SPIKE, SPIKE_OVER, ECHO = 0.65, 0.37, 0.4  # votes of single rows; and what windows may say when those have fallen
USUAL_ROWS, USUAL_STEP = 300, 0.25  # of the mean of the votes, which is taken off them
YOUTH = 80  # rows; records are often broken early on, so at this age votes count half
FOR_EACH_EPISODE, EPISODE_ROWS = 0.14, 2_000  # the bar rises by this share with each, and falls back over so many rows
FOR_EACH_COLUMN, FOR_ALL_COLUMNS = 0.7, 1.4  # and by this share with the log of the number of columns; at most

# Runs: one is unusual at so many times the second longest so far, and so many rows more
RUN_FACTOR, STUCK_ROWS, MISSING_ROWS = 4, 10, 20
RUN_KNEE = 3.5  # evidence, past which it grows with the root of the length: slowly, but up to any threshold

# Labels, and numbers that hop among a few levels
SETTLED_ROWS = 50  # with no new label, after which one is worth an alarm
MISSES_ALLOWED = 0.02  # a temporal memory whose mean surprise is above this is not trusted at all
ORDER = 2.0  # the evidence of a step that a trusted memory did not foresee at all
CHANCES_NEEDED = 20  # a step is out of order only if chance would have brought it this often by now

# Episodes and incidents
CALM = 0.8  # of the evidence that starts one; below it a row is calm
CALM_ROWS = 10  # running, which end it
NEW_NORMAL_ROWS = 600  # after which what has not recovered is the new normal
HOLD_ROWS, HOLD_FACTOR = 110, 3.5  # for so long after an incident, the next needs so many times the evidence
