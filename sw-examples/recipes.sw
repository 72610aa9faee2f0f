-- Fuzzy similarity: which dish is most like what is in the cupboard?
-- Try `what-to-cook (|egg> + |flour> + |milk>)`, `similar[needs] |pancakes>` and `did-you-mean |omlet>`.

-- Coefficients are amounts. Similarity compares proportions, so a double batch is the same dish.
needs |pancakes> => 2|flour> + 2|milk> + |egg>
needs |omelette> => 3|egg> + 0.5|butter> + |cheese>
needs |shortbread> => 3|flour> + 2|butter> + |sugar>
needs |custard> => 4|milk> + 2|egg> + |sugar>

-- A (*) rule takes its argument whole, not ket by ket.
what-to-cook (*) #=> 100 drop-below[0.4] similar-input[needs] |_self>

-- The same measure on runs of letters forgives spelling.
did-you-mean |*> #=> clean guess-ket |_self>
