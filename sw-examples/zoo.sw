-- A small knowledge base about an invented zoo: a hierarchy, numbers, paths and a correction.
-- Try `the-animals`, `the-keepers`, `heavy`, `kinds |Pip>` and `members |bird>`.
-- Try `inverse-keeper |Noor>`, `route[path] (|gate> . |pond>)` and `walk-to |Pip>`.

is-a (|mammal> + |bird>) => |animal>
is-a (|lion> + |otter> + |bat>) => |mammal>
is-a (|penguin> + |owl>) => |bird>
is-a (|Leo> + |Zara>) => |lion>
is-a |Otto> => |otter>
is-a |Flit> => |bat>
is-a |Pip> => |penguin>
is-a |Hoot> => |owl>

-- Say it once, as high as it holds. The nearest ancestor wins, so exceptions go lower.
flies |animal> => |no>
flies (|bird> + |bat>) => |yes>
flies |penguin> => |no>
can-fly |*> #=> inherit[is-a, flies] |_self>

kinds |*> #=> transitive[is-a] |_self>
members |*> #=> such-that[kg |_self> > |0>] transitive[inverse-is-a] |_self>

kg |Leo> => |190>
kg |Zara> => |130>
kg |Otto> => |9>
kg |Flit> => |0.5>
kg |Pip> => |4.5>
kg |Hoot> => |2>

home (|Leo> + |Zara>) => |plains>
home (|Otto> + |Pip>) => |pond>
home (|Flit> + |Hoot>) => |barn>

keeper (|Leo> + |Zara> + |Otto>) => |Sam>
keeper (|Flit> + |Pip> + |Hoot>) => |Noor>

-- A correction. inverse-keeper follows it: Otto leaves Sam's list and joins Noor's.
keeper |Otto> => |Noor>

-- Paths are one-way, and a coefficient is a length in metres. route counts legs; weighted-route adds lengths.
path |gate> => 100|barn> + 400|plains>
path |barn> => 150|cafe>
path |cafe> => 50|pond>
path |plains> => 300|pond>
path |pond> => 200|gate>
walk-to |*> #=> weighted-route[path] (|gate> . home |_self>)

-- A bracket takes a name, a chain of operators, or an expression in |_self>.
heavy |*> #=> reverse sort-by[kg] such-that[kg |_self> > |5>] rel-kets[kg]
the-animals |*> #=> table[animal, is-a, kg, can-fly, keeper] sort-by[kg] rel-kets[kg]
the-keepers |*> #=> table[keeper, inverse-keeper, sum-of[kg] inverse-keeper] keeper rel-kets[keeper]
