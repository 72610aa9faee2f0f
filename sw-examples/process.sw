-- Reports on an event log. Load it after a model: semdb run orders.sw process.sw -e bottlenecks
-- Try `variants`, `bottlenecks`, `rework`, `handovers` and `throughput`. Copy one and change it to ask your own.

-- The ways in which finished cases went, commonest first.
variants |*> #=>
    reverse sort-by[cases] table["cases": how-many |?c>, "median duration": median-of[duration] |?c>, "variant": ?v] where
        variant |?c> => |?v>, is-open |?c> => |no>

-- Where the time goes: the wait between each two activities that follow each other, by its total.
bottlenecks |*> #=>
    reverse sort-by[total] table["from": ?x, "to": ?y, "times": how-many |?f>,
            "median": median-of[wait] |?f>, "total": sum-of[wait] |?f>] where
        activity |?e> => |?x>, next-event |?e> => |?f>, activity |?f> => |?y>

-- The activities that come more than once in a case: in how many cases, and how many times again.
rework |*> #=>
    reverse sort-by[cases] table["activity": ?x, "cases": how-many |?c>, "repeats": how-many |?f>] where
        activity |?e> => |?x>, later-event |?e> => |?f>, activity |?f> => |?x>, case |?f> => |?c>

-- Who passes work to whom. Name another attribute than resource as in: handovers |op: team>
handovers |*> #=> handovers-by(if-missing(|_self>, if(do-you-know rel-kets[resource], |op: resource>, |op: org:resource>)))
handovers-by (*) #=>
    reverse sort-by[times] table["from": ?p, "to": ?q, "times": how-many |?f>, "median wait": median-of[wait] |?f>] where
        next-event |?e> => |?f>, apply(|_self1>, |?e>) => |?p>, apply(|_self1>, |?f>) => |?q>, |?p> != |?q>

-- How many cases were finished in each month, and how long they had taken.
throughput |*> #=>
    sort-by[month] table["month": ?m, "finished": how-many |?c>, "median duration": median-of[duration] |?c>] where
        end-time |?c> => |?t>, month-of |?t> => |?m>
