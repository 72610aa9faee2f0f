"""Every tuned value of the stream detector.

They were chosen together, by their scores on NAB and on families of labelled series. docs/benchmarks.md gives the
method, and names the data that was left out. Where a value has a reason of its own, that stands beside it.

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

# A fault in the warm-up

EARLY_FAULT_MARGIN = 2.0  # times the middle half of the values, outside it; for normal noise that is 3.4 sigma

# The clock

STEP_TOLERANCE = 0.26  # of the usual step; a row that is so nearly on time confirms the step
STEP_TRUSTED_AT = 8  # confirmations, before a longer pause counts as a gap
STEP_MOST_CONFIDENCE = 32  # confirmations that count, so that a new step is soon adopted
STEP_PENALTY = 3  # confirmations that are lost to each other step
GAP_STEPS = 1.74  # a longer pause is a gap: two steps, less the tolerance

# Changes of the clocks. Deviations are in widths of the middle 80% of the usual ones, which is 2.6 sigma

CLOCK_CHANGE_DAYS = 3  # from the Sunday, so that an office's Monday is among them
SHIFT_FIT = 1.5  # a value within this deviation fits the moved cycle
SHIFT_ALLOWANCE = 0.25  # is taken off each row's gain, so that noise adds up to nothing
SHIFT_GAIN = 3.0  # at which the cycle has moved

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
WEIGHTS = {"level": 1.6, "cycle": 0.7, "shape": 1.27}
COUNTER_ROWS = 1_024  # a column is a counter if, over so many rows,
COUNTER_SHARE = 0.9  # it moves one way so nearly always
COUNTER_SPREAD = 10  # times its usual rate, which stands in for the spread of a counter's values
RESTART_ROWS = 10  # a counter that falls to no more than it gains in so many busy rows has restarted
FEWEST_SAMPLES = 20  # from which a signal's quantiles are taken
MOST_SPREAD = 3.0  # times the middle 98%
FINEST_SPREAD = 0.03  # a signal that varies by less than this share of the values' spread is not magnified further
NEAR_ENOUGH = 0.0003  # of the spread; the search for a nearer neighbour stops here
ONSET_SHARE = 0.5  # of a sample's vote is added if the rows that have not yet joined the memory lack it too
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
VOTES_SHARE = 0.78  # of what remains is evidence; with more, skab and NAB raise many false alarms
YOUTH_ROWS = 150  # records are often broken early on, so at this age votes count half
DRIFT_ROWS = 2_500  # until this age a level may drift to where it has never been,
DRIFT_FACTOR = 1.5  # by so many times its usual move; both keep new streams under 5 alarms in 10,000 rows
SMOOTH_ROWS = 1_400  # until this age a smooth stream's new levels and shapes count for less,
SMOOTH_POWER = 0.6  # at first by this power of its smoothness,
SMOOTH_LEAST = 4  # which is its range over so many usual errors,
SMOOTH_MOST = 4.5  # and at most this
FOR_EACH_COLUMN = 0.7  # the votes that are needed rise by this share with the log of the number of columns,
FOR_ALL_COLUMNS = 1.5  # up to this share
LONE_CORRECTION_SHARE = 0.1  # of that rise applies to a surprise; the largest of n normal errors grows as slowly
RANGE_MARGIN = 0.15  # of the middle 98%, on each side of the expected range

# Surprises. These came from random searches on recorded errors, and then a few whole runs, for the best F1 with NAB
# above 70

SURPRISE = 2.6  # times the error that 90% stay under; for normal noise that is 4.3 sigma
NORMAL_BULK = 3.1  # p95/p50 of errors, above which a surprise must grow in step; normal noise has 2.9
LIGHT_BULK = 3.3  # up to which the tail is light, whatever the largest errors are
BULK_CHANCE = 8  # over the root of the rows; a young stream's tail is light up to so much above the normal bulk
SURPRISE_MOST = 8.0  # times the error that 99% stay under, however heavy the tail
LIGHT_TAIL = 3.5, 1.62, 2.08  # the most of p90/p50, p97/p90 and p99/p90 of errors; normal noise has 2.4, 1.3 and 1.6
TAIL_WEIGHTS = 15, 30, 25  # the powers of each one's excess, by which a surprise must be larger
TAIL_CHANCE = 2.7  # over the root of the rows; so much of an excess, as a log, may be chance
SKEW_LEAST = 1.35  # where values reach so many times further to one side, a surprise there must be larger,
SKEW_MOST = 1.75  # by up to the square of this
CALM_SPELL_LEAST = 0.95  # of the usual limit, in a calm spell
FINEST_SURPRISE = 0.6  # times the finest spread of a signal
TIGHT_CYCLE = 2.0  # a cycle whose deviations spread less than so many times the errors overrules the forecast,
FORESEEN_SHARE = 0.25  # where its deviation is less than this share of the error
ACCEPTED_MARGIN = 1.5  # times the largest error in a span that is marked as normal, which is no surprise again
SKEW_MOST_RANGE = 4  # times the error that 99% stay under; values that range further have a cycle or a trend
NOISY_SPELL_ROWS = 25  # over which the recent errors' mean fades
NOISY_SPELL_MOST = 4  # times the usual error, at which each is clipped
NOISE_CHANCE = 1.5  # standard errors are taken off the slope by which noise follows the forecast,
NOISE_SLOPE_SHARE = 0.7  # and this share of the rest is believed
LEAST_NOISE = 0.6  # of the mean, at any forecast
SAME_TIME_TURNS = (1, 24), (24, 6)  # periods in hours, and the turns of each that are searched,
SAME_TIME_ERRORS = 3  # for so many errors on the same side,
SAME_TIME_SHARE = 0.35  # of this share of the latest
ECHO_ROWS = 32  # after an episode, whose errors do not count towards the tail
WILD_FEWEST_ROWS = 500  # from this age, episodes do count towards the tail,
WILD_NORMAL_SHARE = 0.85  # if less than this share of the rows is left without them,
WILD_BULK, WILD_TAIL = 4.2, 2.0  # and p95/p50 and p97/p90 of all the errors are above these
COLLAPSE_SHARE = 0.1  # of the least normal value; a value under that is a surprise,
COLLAPSE_LEAST = 0.25  # if the least was over this share of the median, as it is not for small counts,
COLLAPSE_MOVES = 2  # or of the low values, if it is also so many of their mean moves; noise seldom falls so far
COLLAPSE_EVIDENCE = 1.5

# Bursts, which are learned as normal in a bursty stream. Two or three values of each were tried on NAB

BURST_MOST = 40  # times the error that 99% stay under
BURST_OCTAVES = 3  # a larger episode is a burst too, once the latest ones' heights fall in so many octaves
BURST_OCTAVES_ALONE = 5  # or in so many, if nothing else shows the stream to be bursty
BURST_FAR = 1.5  # times the normal values' reach from their median; a value beyond that is far out
BURST_FAR_ROWS = 8  # an episode with so many rows far out is no burst,
BURST_LEAST_REACH = 0.3  # nor is one with any on a side that has no more than this share of the values' range

# Agreement among columns

AGREEMENT_WEIGHT = 0.55
AGREEMENT_ROWS = 2_000  # over which the covariance fades

# Run lengths: a run is unusual at RUN_FACTOR times the second longest so far, and some rows more

RUN_FACTOR = 4
STUCK_ROWS = 10  # more, for equal values
MISSING_ROWS = 20  # more, for missing values and for silence
RUN_LEAST_SHARE = 0.5  # of that limit; a shorter run is no evidence
RUN_JITTER = 0.1  # of its length, by which a run that comes on a cycle may be early or late
RUN_KNEE = 3.5  # evidence, past which it grows with the root of the length: slowly, but up to any threshold

# Labels, and numbers that hop among a few levels

SETTLED_ROWS = 50  # with no new label, after which one is worth an alarm
RARE_LABEL_EVIDENCE = 1.2  # at most, for each later sight of a label whose first was unusual
SPELL_GAP_ROWS = 100  # without a rare label, after which its next sight begins another spell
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
LEAD_ROWS = 8  # before an episode, which are kept out of the normal with it; fewer than CALM_ROWS
RECOVERED_SHARE = 0.15  # of an episode's height; a value that is so near the one before the episode has recovered
EXCUSED_EVIDENCE = 0.5  # at most, of such a value, and of a beat that was due
MOST_MENDED_ROWS = 256  # of an episode that is taken out of the forecaster's past; a longer one may be part of a cycle
MOST_MENDED_SHARE = 0.25  # of the rows so far, likewise
NEW_LEVEL_MARGIN = 0.25  # of the old range; an incident that ends further outside it has left a new level
WORSE = 3  # times as far from what was expected as when it was last reported, or times its evidence so far

# Cycles of unusual things. These are choices of policy, and were not fitted

CALENDAR_TURNS = 3  # that show a cycle of an hour, a day or a week
OTHER_TURNS = 7  # that show any other; a crash loop is evenly spaced too, and should be reported for a while
CYCLE_JITTER = 0.02  # of the period, by which a turn may be early or late: half an hour in a day
ALIKE_SIZE = 2  # turns differ in size by less than this factor
MOST_OCCURRENCES = 48  # that are searched; a job on each weekday has 11 in the three turns of a week
MOST_PULSES = 16
MOST_MISSES = 2  # running, after which a pulse is no longer expected
BEAT_MOST_ROWS = 128  # the forecaster learns longer turns
BEAT_ECHO_ROWS = 4  # after a beat, in which the forecasts are still off
BEAT_LEAST_SHARE = 0.4  # of its usual height, which shows that a beat has come
OUTLIER_MARGIN = 1.5  # of the middle 80% of the values; a value that is further outside them may be a beat
IRREGULARITY_BEATS = 50  # over which the share of uneven gaps between outliers fades
MOST_IRREGULARITY = 0.1  # of a pulse; a heart is even for seven beats now and then, but a late beat is no fault
MISSED_BEAT_EVIDENCE = 2.0

# Steady climbs and falls. These too were not fitted

CLIMB_ROWS = 64  # in a block
CLIMB_BLOCKS_KEPT = 256
CLIMB_CALM_BLOCKS = 8  # before a streak; one that begins earlier is the stream's trend
CLIMB_MARGIN = 0.1  # of the values' spread, by which a record must beat the one before
CLIMB_RECORDS = 8  # the latest, which must rise steadily
CLIMB_GAIN = 1.5  # times that spread, past the old record
CLIMB_HOURS = 26  # with no record, which end a climb, so that it may rest each night
