----------------------------------------
|context> => |context: sequence model 7cc63cb0>
previous |context> => |context: global context>

-- This encoder gives any token a code, so a new one wakes the learned tokens that are like it.
htm-part |sequence-tokens> => |hash-scalar resolution=0.5 size=400 on-bits=21 seed=0>

-- Sequences as if-then rules. `encode` gives each word a few bits, and each bit is a column of cells.
-- Each distinct start of a line is a node: if the active cells match its `pattern`, its `then` follows,
-- one cell in each column of its last word. `count` is how many lines began that way.
-- Try `the-table`, `step-1 |word>` and `which-sequence |word>`. Matches under the threshold are dropped.
on-bits |sequence: model> => |21>
total-bits |sequence: model> => |400>
column-size |sequence: model> => |32>
threshold |sequence: model> => |0.5>
seed |sequence: model> => |0>
steps |sequence: model> => |2>

-- `wake` finds every node of a word. `advance`, at the end of the file, moves each node one step on.
wake |*> #=> drop-below(threshold |sequence: model>) 32 similar-input[then] append-column[32] encode[sequence-tokens] |_self>
step-1 |*> #=> coeff-sort normalize drop node-words weigh-by[count] advance^1 wake |_self>
step-2 |*> #=> coeff-sort normalize drop node-words weigh-by[count] advance^2 wake |_self>
the-table |*> #=> table[ket,step-1,step-2] rel-kets[encode] |>
which-sequence |*> #=> lines-through wake |_self>

encode |10> => |14> + |35> + |55> + |60> + |84> + |102> + |131> + |141> + |162> + |180> + |199> + |213> + |236> + |256> + |276> + |302> + |311> + |325> + |353> + |378> + |384>

encode |100> => |6> + |30> + |42> + |59> + |82> + |110> + |122> + |145> + |153> + |189> + |190> + |209> + |241> + |261> + |281> + |300> + |313> + |326> + |349> + |376> + |386>

encode |14> => |2> + |35> + |55> + |60> + |84> + |102> + |131> + |141> + |162> + |180> + |199> + |213> + |236> + |256> + |277> + |288> + |321> + |324> + |360> + |364> + |390>

encode |200> => |9> + |20> + |50> + |67> + |94> + |113> + |127> + |148> + |153> + |172> + |208> + |219> + |232> + |259> + |281> + |288> + |304> + |335> + |356> + |376> + |390>

-- 10
pattern |node: 1> => |sequence: start>
then |node: 1> => |14: 28> + |35: 22> + |55: 31> + |60: 2> + |84: 29> + |102: 31> + |131: 26> + |141: 29> + |162: 9> + |180: 4> + |199: 15> + |213: 13> + |236: 29> + |256: 16> + |276: 31> + |302: 28> + |311: 3> + |325: 6> + |353: 5> + |378: 30> + |384: 3>
count |node: 1> => |1>

-- 10 100
pattern |node: 2> => then |node: 1>
then |node: 2> => |6: 10> + |30: 4> + |42: 22> + |59: 10> + |82: 2> + |110: 4> + |122: 5> + |145: 31> + |153: 7> + |189: 1> + |190: 8> + |209: 2> + |241: 7> + |261: 0> + |281: 19> + |300: 3> + |313: 8> + |326: 31> + |349: 8> + |376: 24> + |386: 16>
count |node: 2> => |1>

-- 14
pattern |node: 3> => |sequence: start>
then |node: 3> => |2: 25> + |35: 31> + |55: 20> + |60: 4> + |84: 19> + |102: 6> + |131: 4> + |141: 2> + |162: 8> + |180: 31> + |199: 24> + |213: 18> + |236: 19> + |256: 24> + |277: 6> + |288: 25> + |321: 30> + |324: 7> + |360: 2> + |364: 17> + |390: 25>
count |node: 3> => |1>

-- 14 200
pattern |node: 4> => then |node: 3>
then |node: 4> => |9: 18> + |20: 26> + |50: 31> + |67: 4> + |94: 24> + |113: 20> + |127: 5> + |148: 13> + |153: 31> + |172: 26> + |208: 23> + |219: 12> + |232: 10> + |259: 6> + |281: 3> + |288: 2> + |304: 16> + |335: 1> + |356: 29> + |376: 11> + |390: 16>
count |node: 4> => |1>

advance (*) #=> next-nodes(threshold |sequence: model>) |_self>
----------------------------------------
