"""The tuned values of the sequence model, each with how it was found.

Where no method is given, no trial of other values is on record. docs/benchmarks.md has the figures that these give,
and says which data sets were in view, so measure a change on others too. The families of rules are in
`data/families.py`, each with its usual bias. Bounds on input and output stand by their code.
"""

from typing import NamedTuple

# The index. Found by balancing a file's size against the time of a prediction, on 5 and 95 million words.
# A large snapshot holds an index that was built with these three, so a change needs an upgrade of stored files.
SCANNED = 256  # a context with more positions than this has a table of followers; one with fewer is scanned
LONG_TABLE = 256  # a table with more followers than this is searched, not read through
TABLE_HEAD = 32  # how many of a long table's commonest followers are listed apart

# Which families are indexed, and when
MOST_ADJACENT_PAIRS = 250_000  # beyond it the data is like large text, where loose rules add little
MOST_LOOSE_FOLLOWERS = 1_000_000  # in all of one loose family's tables; a family with more is left out
RECENT_SHARE = 0.01  # changes are indexed apart until they pass this share of the tokens
RECENT_TOKENS = 1000  # and this many, so that one more trace costs little
INDEX_WORTH_SAVING = 500_000  # tokens; fewer are indexed in about half a second

# Sampling by hash
SAMPLE_SHARE_ROUNDS = 8  # enough for the share of traces that is drawn to settle
SAMPLE_COMMON_FROM = 20  # a variant that is due more draws than this gets its due, as chance would change little

# Whether files without times that share most of their names hold the same cases. Checked on cuts of six public logs.
LEAST_CONTINUATION_EVIDENCE = 0.2  # in nats for each case; files that only number their cases alike give 0 or less

# Open cases. The prior was chosen on six public logs, each cut at four dates.
PRIOR_ENDINGS = 2  # so many cases are supposed to have ended at any event
PRIOR_HALVES_AT = 5  # and half as many, once so many have gone on from it
MOST_WAIT_WEIGHT = 30  # waits that one stands for; with no limit, a few very old cases decide for all the others
MOST_MEAN_WEIGHT = 3  # likewise, on average over the waits after one event
WAITS_BEYOND_LOG = 3  # waits too long for a log to show, for each that is over half as long as it could show
# These three were chosen among about 50 settings on eleven public logs, cut likewise. Near ones did about as well.
PRIOR_LONG_WAITS = 4  # cases that are supposed to wait longer than any did; a quarter of them twice as long
STATE_PRIOR = 6  # the share of cases that end after an event counts as so many cases, beside those in one state
LEAST_CHANCE_OPEN = 0.4  # under a half, as a case that is wrongly kept open still counts towards next events

# Fitting the gate. Found by trying each at half and twice its value on held-out logs, clicks and text.
GATE_SAMPLE = 30_000  # positions
GATE_BATCH = 512  # positions in one step of Adam
GATE_STEPS = 400  # at most
GATE_LEARNING_RATE = 0.1  # at the first step; it falls to 0
GATE_PULL = 0.5  # towards the usual factors

# How long a fit runs, and what it starts from
GATE_LEAST_STEPS = 100
GATE_POSITIONS_A_STEP = 10  # so many positions in the sample add one step, up to GATE_STEPS
GATE_MOST_REPEATS = 10  # against the pull, a sample counts as at most so many times its distinct positions
USUAL_FACTORS = {"total": 3, "distinct": -2}  # as these are scaled, a rule's weight goes by its total / distinct

# When the gate is fitted
FEWEST_TO_FIT = 500  # tokens; with fewer a fit would follow chance, so the usual factors stay
REFIT_SHARE = 0.25  # of the tokens, which may be learned or forgotten before the next fit

# Prediction
TAUGHT_ODDS = 0.25  # the least odds of the whole prefix's rule, for each time that a follower recurred
TAUGHT_FROM = 3  # events into a trace; so a trace that was taught shows at once, in noisy data too
MOST_COMPARED = 10_000  # if more positions follow the last 12 tokens, no longer match is sought among them
LONG_MATCH_WORK = 100_000  # tokens compared in seeking the longest match; about 0.1 ms, on the most repetitive data
MOST_WORDS_SORTED = 2000  # to break ties by their text; sorting more would slow learning a line and then predicting
LOOKAHEAD_PATHS = 256  # how many ways of going on are followed, to look more than one step ahead
CELL_MATCH_WORK = 50_000_000  # postings read in one step of recall by cells: about 0.15 s, and an error of 1 or 2%
ENCODED_WORK = 300_000_000  # a sample's positions times the tokens learned, where an encoder may match all
ENCODED_LEAST_SAMPLE = 500  # positions, however much was learned

# Similar words. Chosen by perplexity on Leviathan and WordNet's glosses, and checked on GCIDE.
COMMON_WORDS = 2000  # only these lend their followers; 500 and 4,000 gained less
NEIGHBOURS = 64  # of one word; 32 gained less
LEAST_NEIGHBOUR_OVERLAP = 0.1  # unrelated words share so much about one time in a hundred
USUAL_NEIGHBOUR_BIAS = -3.0  # before a fit; at 0, the perplexity after a few hundred words was a third higher
FINGERPRINTS_HELD_OUT = 0.2  # at most this share of the tokens is hidden from the fingerprints of one fold; not tuned
FINGERPRINT_TOKENS = 2_000_000  # at most, in the sample that fingerprints are learned from; it bounds the time
LETTERS_A_SLIP, MOST_SLIPS = 3, 2  # a misspelt word may have a slip for each so many letters, and so many in all
ENDING_LETTERS = (1, 2, 3, 4)  # the lengths of the endings by which an unknown word is like others, rising

# Rules on attributes. Chosen among about 25 settings on helpdesk, bpic2012, receipt and BPIC 2015, whole and in part.
ATTRIBUTE_CONTEXTS = (1, 2)  # the lengths of context that each attribute is joined to; a third added nothing
ATTRIBUTE_PRIOR = 3  # in judging whether an attribute helps, a value's counts are smoothed by so many of the context's
ATTRIBUTE_LEAST_GAIN = 10  # in log-likelihood after one context; at 5 or less, attributes harmed one of the logs
ATTRIBUTE_HELD_OUT = 0.2  # the latest share of the cases, to which the factors are fitted
ATTRIBUTE_SAMPLE = 10_000  # positions of those, at most
LATEST_SHARE = 0.2  # of the events, in the cases that count as recent; 0.1 did less well on eight logs, each cut 4 ways
# Where the events leave two ways open, a value that went the same way 60 times has 16 times their weight.
USUAL_ATTRIBUTE_FACTORS = {"bias": -4, "total": 3, "distinct": -4, "one follower": 2, "prefix deepest distinct": 2}

# The main if-then rules
MAIN_RULE_LONGEST = 4  # tokens of a pattern
MAIN_RULE_LIKELIHOOD = 0.1  # a rule's worth is the right guesses that it adds, and this much of the log-likelihood
MAIN_RULE_LEAST_WORTH = 1.0  # a listed rule adds one right guess at least
MAIN_RULE_LEAST_COUNT = 3  # a guess that was right less often is a coincidence
MAIN_RULE_LEAST_SHARE = 0.001  # a rule must apply to this share of the positions
MAIN_RULE_ENOUGH = 30  # or to so many
MAIN_RULE_TOKEN_COST = 0.5  # of worth, for each token of a pattern, so that the shorter of two like rules is chosen
MAIN_RULE_ALIKE = 0.2  # a rule that moves less probability than this, and no first guess, repeats a shorter one

# Mining invariants. This and all that follows on conformance was set with the data sets of docs/benchmarks.md in view.
WATCHED_EVENTS = 256  # invariants are mined for so many of the most widespread events
LEAST_STRENGTH = 1.0  # breaches must be e times rarer than by chance
MOST_EXCEPTIONS = 0.02  # of an invariant's support, besides one
OUTLIER_SHARE = 0.001  # of the counts or waits, and at least one, are set aside before a bound is drawn
FIRM_COUNT_TRACES = 30  # if so many traces reach an event's highest count, its bound is under twice that count
FIRM_COUNT_ONE_IN = 10  # and they must be one in so many of the traces
LOOSE_COUNT_FACTOR = 6  # otherwise the bound is so many times the highest count
LOOSE_COUNT_MARGIN = 10  # and so many more. The short rule list leaves out a bound of this or more
FEWEST_WAITS = 20  # of one event, for it to get a bound on its wait
TAIL_WAITS = 15  # the longest waits, which show how fast long ones grow rare
WAIT_RARITY = 30  # a wait at the bound is so many times rarer than the longest
LEAST_WAIT_FACTOR = 1.05  # the bound is at least so many times the longest wait
MOST_WAIT_FACTOR = 3  # and at most so many
CASE_ATTRIBUTE_SHARE = 0.25  # of the cases, which an event must rule out to be tied to a whole case's attribute
LEAST_WRONG_VALUE = 0.1  # the least probability that an attribute's value is wrong by chance
TELLING_VALUES_SHARE = 0.2  # of an attribute's uses, which a list of values must rule out to be in the short rule list
SIMULTANEOUS_SHARE = 0.5  # an order or a wait is left out of that list if more of its events have one time: "mostly"
LONG_CASE_QUANTILE = 0.99  # so is a bound on one wait that is longer than this share of the whole cases; not tuned

# The order evidence. The pair is the best of 21 settings on ADFA-LD.
UNLIKELY_STEP = 0.1  # a step with a lower probability is unlikely
ORDER_SMOOTHING = 10  # steps, so that one unlikely step of two is no evidence
LEAST_ORDER_THRESHOLD = 0.01  # at any rate
ORDER_RANKING_POWER = 8  # below its threshold, order ranks a trace only if it comes very near

# The step evidence. Chosen on faults planted in two process logs.
STEPS_REPAIRED = 3  # the oddest of a trace, at which repairs are tried
NO_REPAIR_ODDS = -4.0  # the log odds of a fault where no repair helps
SURPRISE_WEIGHT = 1.0  # of the oddest step's log surprise, beside those odds
LEAST_STEP_RANGE = 1.0  # the threshold lies at least so far above the median

# A raw log's new messages. Chosen on twelve of loghub's samples. A score above 1 is an alert.
NEW_WORDS = 2.5  # a message is unlike those learned if it has more new words than this,
UNFAMILIAR_SHARE = 0.45  # and the nearest learned message lacks more than this share of its words
LOW_LEVEL_FACTOR = 0.5  # of that unlikeness, so that at INFO or below nearly all its words must be new
SAME_FAILURE_SHARE = 0.75  # of a failure's words, which a learned failure must have for it to be the same one
CROWD, CROWD_SPAN = 4, 10  # so many different new messages within so many lines are a crowd
# These only rank the alerts. All but the last are added to a message's unlikeness.
HIGH_LEVEL_SCORE, FAILURE_SCORE, ANY_MESSAGE_SCORE, CROWD_SCORE = 4.0, 2.0, 2.0, 1.2

# A raw log's windows
WINDOWS_OF_A_USUAL_RUN = 2  # learned windows that had a run of three lines, for it to go unjudged
IRREGULAR_WINDOWS_SHARE = 0.1  # a log's order is irregular if more of its windows have an unlikely step; not tuned
IRREGULAR_STEP_FLOOR = 9.0  # there, a step must be some 8,000 times less likely than usual, or break a user's rule
LINES_OF_A_LONG_WINDOW = 50  # in the median window, for far sets to count; a guess, as at 10 they were all false
WINDOW_ORDER_SMOOTHING = 30  # steps; at 10, a short burst of a rare but known line flagged 2% of loghub's windows

# Surprise and repairs
LEAST_SURPRISE = 0.3  # a floor, so that the logarithm does not tell all but certain steps apart
SPARSE_SHARE = 0.1  # no repairs are tried if more of the traces have a token that occurs only once
MOST_WORDS_FOR_REPAIRS = 1000  # with more, as in text, a repair does not stand out; far sets are left out too
REPAIRS_TRIED = 2  # at each odd step; more ranked planted faults worse
LEAST_REPAIR_PROBABILITY = 1e-4  # of one step, when a repair is judged
PAIR_SMOOTHING = 0.1  # of a count, in the model of adjacent pairs that picks the repairs to try

# Calibration
SAMPLE_VARIANTS = 20_000  # at most, in a sample for sets, invariants, main rules or outlooks
SAMPLE_TOKENS = 2_000_000  # at most, in the sample for sets, invariants and main rules
STEP_SAMPLE_VARIANTS = 5000  # at most, in the sample that sets the thresholds of steps
STEP_SAMPLE_TOKENS = 300_000  # likewise
STEP_MARGIN = 0.4  # the step threshold is raised by this much of its distance from the median
LEAVE_ONE_OUT_OTHERS = 0.2  # of the rate, for other evidence than steps when learned traces are judged
RARE_SET_SHARE = 1 / 40  # of the rate. A set that was seen once in 5,000 is rare, as HDFS's labels bear out
RARE_SET_MOST = 100  # a set that more traces had is never rare
NEW_SET_FACTOR = 2  # a set that no trace had may use so many times the allowance of rare ones
FEWEST_FOR_OUTLIERS = 10  # among fewer traces, none is set aside before a threshold is drawn

# Scores above 1, which only rank the flagged traces
NEW_SET_SCORE = 0.2  # above 1, for a set that no trace had
STRENGTH_PER_POINT = 10  # of a broken invariant
MOST_STRENGTH = 20.0  # that of a user's invariant, and the most that any counts: one breach then scores 3
OTHER_EVIDENCE_WEIGHT = 0.1  # of the other scores, which add to the highest


class Allowance(NamedTuple):
    """How much one kind of evidence may flag."""

    share: float  # of the false-alarm rate
    floor: float = 0.0  # a lower measure flags nothing at the usual rate, however regular the log
    min_outliers: int = 1  # so many learned traces may always lie above the threshold


# A new event also makes a new set, so the shares may sum to more than 1.
# The floors were chosen on HDFS and planted faults.
NOVELTY = Allowance(0.25, min_outliers=2)
RARE_SET = Allowance(0.2)
FAR_SET = Allowance(0.3, floor=0.5)
STEP = Allowance(0.05, floor=3.0)
OPEN_STEP = Allowance(0.3, floor=3.0)
LEARNED_STEP = Allowance(0.75, floor=6.0)
ORDER = Allowance(0.5, floor=0.22)
TRACE_INVARIANTS = Allowance(0.02, floor=2.0)  # for each family of kinds
EVENT_INVARIANTS = Allowance(0.1, floor=2.0)

# Outlooks
PAST_EVENTS = 300_000  # of the latest cases, which are those that are consulted
FEWEST_SILENT = 10  # past situations that stayed silent as long, for them to answer
COUNTED_EVENTS = 32  # the commonest, whose counts so far are features
VALUES_TRIED = 16  # the commonest of a category, which a split may name
SPLIT_SAMPLE = 4000  # situations, in choosing a split
SPLITS_COMPARED = 30  # the clearest, by how much they lower the error of a time; on nine logs, 12 did worse
CUT_QUANTILES = 8  # a split may cut a number at the bounds of so many equal parts of its values
FOLLOWERS_COMPARED = 5  # the commonest next and last events, which a split may tell apart
FEWEST_AFTER_EVENT = 10  # situations, for an event to have a rule; at 5, a log of many rare events did 5% worse
SUFFIXES_COUNTED = 3000  # in finding the most typical suffix
SUFFIXES_COMPARED = 300  # distinct ones among those
SUFFIX_EVENTS_COMPARED = 500  # the first of each
HELD_OUT_SHARE = 1 / 3  # the latest of the cases, on which an interval's width is tried
FEWEST_HELD_OUT = 50  # cases, for that to be done
MOST_HELD_OUT = 3000  # situations
LEAST_TAIL = 0.02  # left out on each side however much the process drifted, so odd cases set no interval

# What a split of an outlook's tree must do. Chosen on three public process logs. Each pair is the fewest situations
# that it leaves on each side, and the squared standard errors by which it moves the mean of something that followed.
SUFFIX_GROWTH = 10, 16.0
NEXT_TIME_GROWTH = 20, 12.0
REMAINING_TIME_GROWTH = 30, 25.0
