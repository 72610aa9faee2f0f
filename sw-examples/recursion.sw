-- Recursion. A rule on an exact ket beats the rule on |*>, and that is what ends it.
-- Try `factorial |30>`, `fib |200>`, `countdown |5>` and `collatz |6>`.

factorial |0> => |1>
factorial |*> #=> |_self> ** factorial minus[1] |_self>

-- !=> remembers each answer as a rule, so this makes 200 calls rather than trillions.
fib |0> => |0>
fib |1> => |1>
fib |*> !=> fib minus[1] |_self> ++ fib minus[2] |_self>

-- The joiner . builds a sequence.
countdown |0> => |lift-off>
countdown |*> #=> |_self> . countdown minus[1] |_self>

-- if(...) evaluates only the branch that it takes.
next |*> #=> if(|_self> %% |2> == |0>, |_self> // |2>, |3> ** |_self> ++ |1>)
collatz |1> => |1>
collatz |*> #=> |_self> . collatz next |_self>
