-- Coefficients as quantities, function rules, and a body of several lines.
-- Try `bill (2|tea> + |cake>)`, `sell(|Ann>, 2|tea> + |cake>)` and then `stock |shelf>` and `bought |Ann>`.

|context> => |context: shop>

price |tea> => 2.5|pound>
price |cake> => 4|pound>
stock |shelf> => 10|tea> + 3|cake>

-- A value rule is linear: the price of a basket is the sum of the prices.
bill (*) #=> push-float price |_self>

-- Indented lines are the body. On the right of a rule inside it, |__self2> is still the second argument.
sell (*,*) #=>
    stock |shelf> => stock |shelf> - |__self2>
    bought |__self1> +=> |__self2>
    bill |__self2>
