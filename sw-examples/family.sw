-- A family tree: a few facts, and rules that work out the rest.
-- Try `grandparent |Ida>`, `sibling |Ida>`, `ancestor |Ida>` and `the-family`.

mother |Ida> => |Rosa>
father |Ida> => |Tom>
mother |Max> => |Rosa>
father |Max> => |Tom>
mother |Rosa> => |Edith>
father |Rosa> => |Walter>
mother |Paul> => |Edith>
father |Paul> => |Walter>
father |Nell> => |Paul>

-- A stored rule (#=>) runs at each use. |*> matches any ket, and |_self> is the one asked about.
parent |*> #=> mother |_self> + father |_self>
grandparent |*> #=> parent^2 |_self>
ancestor |*> #=> transitive[parent] |_self>

-- inverse-mother and inverse-father go down the tree. They answer anyway; find-inverse lists them in `dump`.
find-inverse[mother,father]
child |*> #=> (inverse-mother + inverse-father) |_self>

-- A full sibling is reached through both parents; `clean` counts it once.
sibling |*> #=> clean exclude(|_self>, child parent |_self>)
cousin |*> #=> clean child sibling parent |_self>

the-family |*> #=> table[person,parent,sibling,cousin] rel-kets[father]
