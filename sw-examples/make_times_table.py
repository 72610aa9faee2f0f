"""Writes times-table.sw into the current folder: an example of making rules from Python."""

from semdb import Writer, ket

NUMBERS = range(2, 7)

with Writer("times-table.sw") as sw:
    sw.comment("A times table, made by make_times_table.py.")
    sw.comment("Try `the-table`, `factors |12>` and `common-factors(|12>, |8>)`.")
    sw.context("times table")

    # Value rules. A number or a string is one ket.
    for a in NUMBERS:
        sw.blank_line()
        for b in NUMBERS:
            sw.learn(f"times-{b}", a, a * b)

    # Kets add up to superpositions.
    sw.blank_line()
    for product in sorted({a * b for a in NUMBERS for b in NUMBERS}):
        sw.learn("factors", product, sum(ket(a) for a in NUMBERS if product % a == 0))

    # The body of a stored rule or a function rule is .sw text, which is checked as it is written.
    sw.blank_line()
    columns = ", ".join(f"times-{b}" for b in NUMBERS)
    sw.stored("the-table", "*", f"table[number, {columns}] rel-kets[times-2]")
    sw.function("common-factors", 2, "intersection(factors |_self1>, factors |_self2>)")
