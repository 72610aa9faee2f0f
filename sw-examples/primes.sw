-- A program: loops, bound functions and local rules.
-- Try `primes-to |50>`, `factorise |360>`, `gcd(|84>, |36>)` and `lowest-terms(|84>, |36>)`.

-- A bound function names its parameters. if(...) evaluates only the branch that it takes.
gcd {the |a>, the |b>} #=> if(the |b> == |0>, the |a>, gcd(the |b>, the |a> %% the |b>))

-- A variable is a rule. Parameters, and rules declared local, come back as they were on return.
lowest-terms {the |top>, the |bottom>} #=>
    local {the |common>}
    the |common> => gcd(the |top>, the |bottom>)
    (the |top> // the |common>) _ |/> _ (the |bottom> // the |common>)

-- A sieve. A line with an open bracket goes on to the next.
primes-to {the |n>} #=>
    local {the |primes>, the |d>}
    the |primes> => |2> .. the |n>
    for( the |d> in |2> .. floor sqrt the |n> ):
        the |primes> => such-that[|_self> == the |d> ||
                                  |_self> %% the |d> != |0>] the |primes>
    end:
    the |primes>

-- Trial division. +=> adds coefficients, so each prime's coefficient is its power.
factorise {the |n>} #=>
    local {the |factors>, the |d>}
    the |d> => |2>
    while( the |n> > |1> ):
        if( the |n> %% the |d> == |0> ):
            the |factors> +=> the |d>
            the |n> => the |n> // the |d>
        else:
            the |d> => the |d> ++ |1>
        end:
    end:
    the |factors>
