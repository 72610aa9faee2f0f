-- Recursion. A rule on an exact ket beats the rule on |*>, and that is what ends it.
-- Try `factorial |30>`, `fib |200>`, `countdown |5>` and `collatz |6>`.

factorial |0> => |1>
factorial |*> #=> arithmetic(|_self>, |*>, factorial minus[1] |_self>)

-- !=> remembers each answer as a rule, so this makes 200 calls rather than trillions.
fib |0> => |0>
fib |1> => |1>
fib |*> !=> arithmetic(fib minus[1] |_self>, |+>, fib minus[2] |_self>)

-- The joiner . builds a sequence.
countdown |0> => |lift-off>
countdown |*> #=> |_self> . countdown minus[1] |_self>

-- if(...) evaluates both branches, so choose the next number first and recurse afterwards.
next |*> #=> if(is-mod[2] |_self>, int-divide-by[2] |_self>, plus[1] times-by[3] |_self>)
collatz |1> => |1>
collatz |*> #=> |_self> . collatz next |_self>
