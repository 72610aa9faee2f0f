"""The tuned values of decoding, with how each was found. `benchmarks/htm_rules.py` measures their effect.

They were chosen on the helpdesk, bpi_12_w and env_permit logs, on a page of text, and on generated sequences.
"""

# An input is expected when this share of its columns is predicted. Where a context has dozens of followers, their
# columns cover half of any other input's by chance, so a lower share lists inputs that never came there.
EXPECTED = 0.75
# A range has the columns of its middle, which the value that is predicted shares only in part. Of 0.5, 0.65 and 0.75,
# this told best on nyc_taxi whether the memory would expect the next value.
EXPECTED_OF_A_RANGE = 0.5

# Two codes are taken for the same when they have this share of their columns in common. By default a segment needs 13
# of its 20 synapses, so at this share it is as likely to fire for the other code as not.
ALIKE = 0.65

# From this share on, an input that was not expected may leave the memory elsewhere than its burst does. With 0.4,
# twice as many steps were missed on env_permit. With 0.2, there were three times as many moves, and no fewer misses.
PARTLY_EXPECTED = 0.3

# To follow the likeliest moves first, a step is taken to be a surprise with this chance. A surprise that is less likely
# than the second value is not followed, or the search would seldom end. With 1e-5, English letters had more misses.
SURPRISE_CHANCE, LEAST_CHANCE = 0.3, 1e-6

# How many moves are followed at most. Five symbols in random order need the first value for 99% of steps,
# and it takes a few seconds. Ranges overlap, so their states never run out, and more moves add only length.
MOST_MOVES, MOST_MOVES_OF_RANGES = 60_000, 10_000

# How far from zero a number is looked for, in steps, if its encoder has no range. A farther search is slower.
FARTHEST_STEP = 100_000

# The search for ranges ends after so many segments in a row that no value explains.
MOST_FAILURES = 100
