-- General rules with exceptions, by label descent: `word: sheep`, then `word: *`, then `*`.
-- Try `plural (|word: cat> + |word: mouse>)` and `inventory (3|mouse> + |cat> + 0|fox>)`.

plural |word: mouse> => |word: mice>
plural |word: sheep> => |word: sheep>
plural |word: fox> => |word: foxes>

-- The joiner _ glues labels, and __ glues them with a space.
plural |word: *> #=> |_self> _ |s>
plural |*> #=> extract-value plural (|word:> __ |_self>)

inventory (*) #=> |We have> __ list-to-words int-coeffs-to-word |_self> _ |.>
