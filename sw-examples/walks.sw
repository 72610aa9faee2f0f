-- Sequences that hold other sequences, in an if-then machine small enough to read.
-- Try `follow-sequence start-node |greeting>`, `print-sequence |letter>` and `recall-sentence start-node |greeting>`.

-- Each word has two bits of its own.
encode |end of sequence> => |1> + |2>
encode |good> => |3> + |4>
encode |time> => |5> + |6>
encode |morning> => |7> + |8>
encode |greeting> => |9> + |10>
encode |friend> => |11> + |12>

-- greeting: good time. `3: 0` is cell 0 of column 3.
start-node |greeting> => |3: 0> + |4: 0>
pattern |node 1> => start-node |greeting>
then |node 1> => |5: 0> + |6: 0>
pattern |node 2> => then |node 1>
then |node 2> => |1: 0> + |2: 0>

-- A word with sequences `|word: ...>` of its own is a class. Add `|time: 2>`, and recall-sentence picks one.
start-node |time: 1> => |7: 0> + |8: 0>
pattern |node 3> => start-node |time: 1>
then |node 3> => |1: 0> + |2: 0>

-- letter: greeting friend
start-node |letter> => |9: 0> + |10: 0>
pattern |node 4> => start-node |letter>
then |node 4> => |11: 0> + |12: 0>
pattern |node 5> => then |node 4>
then |node 5> => |1: 0> + |2: 0>
