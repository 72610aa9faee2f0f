----------------------------------------
|context> => |context: sequence model 2a8e8b4c>
previous |context> => |context: global context>

-- A sequence model. Try `the-table`, `step-1 |word>`, `which-sequence |word>` and `why forecast[3] |word>`.
-- Edit a line or a count below, and every answer follows. A rule of your own overrules what was learned:
--   pattern |my rule> => |this> . |that>
--   then |my rule> => 3|next> + |other>
model-format |sequence: model> => |2>
on-bits |sequence: model> => |40>
total-bits |sequence: model> => |65536>
column-size |sequence: model> => |10>
threshold |sequence: model> => |0.5>
seed |sequence: model> => |0>
steps |sequence: model> => |7>
log-session |sequence: model> => |job-\d+>

step-1 |*> #=> recall[1] |_self>
step-2 |*> #=> recall[2] |_self>
step-3 |*> #=> recall[3] |_self>
step-4 |*> #=> recall[4] |_self>
step-5 |*> #=> recall[5] |_self>
step-6 |*> #=> recall[6] |_self>
step-7 |*> #=> recall[7] |_self>
the-table |*> #=> step-table |>
which-sequence |*> #=> lines-through |_self>
wake |*> #=> drop-below(threshold |sequence: model>) 10 similar-input[then] append-column[10] encode |_self>

advance (*) #=> next-nodes(threshold |sequence: model>) |_self>

-- What was learned. A line with no count was learned once.
line |1> => |"GET /a HTTP/*" *> . |ended>
count |1> => |2>

-- Each case with its times and attributes. The lines above are what is counted.
case-events |job-1> => |"GET /a HTTP/*" *> + |time: 2025-03-03 09:00:00> . |ended> + |time: 2025-03-03 09:00:01>
case-events |job-2> => |"GET /a HTTP/*" *> + |time: 2025-03-03 09:01:00> . |ended> + |time: 2025-03-03 09:01:01>
----------------------------------------
