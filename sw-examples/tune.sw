-- A four-note tune, learned by an encoder, a spatial pooler and a temporal memory.
-- Try `the-table`, `next (|C> . |E>)`, `surprise (|C> . |E> . |A>)` and `export-words[melody]`.
-- At the console, the command "rules" lists in words what the memory has learned.

notes |tune> => |C> . |E> . |G> . |A>

-- Each note gets bits of its own, and the pooler learns 40 columns for them.
new-encoder[note, "category C D E F G A B"]
new-pooler[sound, note]
train[sound, 10] encode[note] notes |tune>
columns (|C> + |D> + |E> + |F> + |G> + |A> + |B>) => pool[sound] encode[note] |_self>

-- The memory hears the tune ten times. Only a snapshot keeps what it learned: `save tune.semdb`.
new-memory[melody]
train[melody, 10] columns notes |tune>

-- It answers in columns, which are matched against those of each note.
next (*) #=> clean drop-below[0.25] similar-input[columns] columns-after[melody] columns |_self>
surprise (*) #=> anomaly[melody] columns |_self>

the-table |*> #=> table[note,next] seq2sp notes |tune>
the-table
