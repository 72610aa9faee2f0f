----------------------------------------
|context> => |context: sequence model 02f7de1d>
previous |context> => |context: global context>

-- A sequence model. Try `the-table`, `step-1 |word>`, `which-sequence |word>` and `why forecast[3] |word>`.
-- Edit a line or a count below, and every answer follows. A rule of your own overrules what was learned:
--   pattern |my rule> => |this> . |that>
--   then |my rule> => 3|next> + |other>
model-format |sequence: model> => |2>
on-bits |sequence: model> => |20>
total-bits |sequence: model> => |65536>
column-size |sequence: model> => |10>
threshold |sequence: model> => |0.9>
seed |sequence: model> => |0>
steps |sequence: model> => |2>

step-1 |*> #=> recall[1] |_self>
step-2 |*> #=> recall[2] |_self>
the-table |*> #=> step-table |>
which-sequence |*> #=> lines-through |_self>
wake |*> #=> drop-below(threshold |sequence: model>) 10 similar-input[then] append-column[10] encode |_self>

advance (*) #=> next-nodes(threshold |sequence: model>) |_self>

-- `encode` gives each word a few bits, and each bit is a column of cells. Each distinct start of a line
-- is a node: if the active cells match its `pattern`, its `then` follows. `count` lines began so.
encode |a> => |479> + |9281> + |10817> + |17637> + |18313> + |22249> + |22589> + |23631> + |24655> + |25316> + |35393> + |36368> + |39974> + |41380> + |44652> + |53614> + |54090> + |56289> + |65432> + |65503>
encode |b> => |4301> + |8206> + |10709> + |15141> + |16255> + |16269> + |16811> + |24737> + |26758> + |31663> + |31761> + |33468> + |38104> + |40165> + |40354> + |45813> + |46124> + |50532> + |57033> + |58373>
encode |c> => |1993> + |2902> + |9357> + |11913> + |14738> + |19952> + |26732> + |27820> + |28101> + |33520> + |33934> + |36825> + |39673> + |41020> + |48049> + |59855> + |61256> + |61693> + |62566> + |62854>

-- a
pattern |node: 1> => |sequence: start>
then |node: 1> => |479: 6> + |9281: 8> + |10817: 2> + |17637: 7> + |18313: 2> + |22249: 1> + |22589: 9> + |23631: 0> + |24655: 1> + |25316: 5> + |35393: 8> + |36368: 7> + |39974: 3> + |41380: 7> + |44652: 4> + |53614: 1> + |54090: 2> + |56289: 1> + |65432: 0> + |65503: 5>
count |node: 1> => |1>

-- a b
pattern |node: 2> => then |node: 1>
then |node: 2> => |4301: 6> + |8206: 3> + |10709: 0> + |15141: 6> + |16255: 8> + |16269: 6> + |16811: 4> + |24737: 6> + |26758: 5> + |31663: 3> + |31761: 7> + |33468: 7> + |38104: 6> + |40165: 2> + |40354: 3> + |45813: 0> + |46124: 5> + |50532: 9> + |57033: 0> + |58373: 3>
count |node: 2> => |1>

-- a b c
pattern |node: 3> => then |node: 2>
then |node: 3> => |1993: 4> + |2902: 0> + |9357: 6> + |11913: 7> + |14738: 7> + |19952: 2> + |26732: 0> + |27820: 5> + |28101: 4> + |33520: 6> + |33934: 2> + |36825: 2> + |39673: 1> + |41020: 2> + |48049: 4> + |59855: 9> + |61256: 0> + |61693: 6> + |62566: 5> + |62854: 4>
count |node: 3> => |1>
----------------------------------------
pattern |node: 3> => select[1,15] then |node: 2>
