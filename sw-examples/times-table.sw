-- A times table, made by make_times_table.py.
-- Try `the-table`, `factors |12>` and `common-factors(|12>, |8>)`.
|context> => |context: times table>

times-2 |2> => |4>
times-3 |2> => |6>
times-4 |2> => |8>
times-5 |2> => |10>
times-6 |2> => |12>

times-2 |3> => |6>
times-3 |3> => |9>
times-4 |3> => |12>
times-5 |3> => |15>
times-6 |3> => |18>

times-2 |4> => |8>
times-3 |4> => |12>
times-4 |4> => |16>
times-5 |4> => |20>
times-6 |4> => |24>

times-2 |5> => |10>
times-3 |5> => |15>
times-4 |5> => |20>
times-5 |5> => |25>
times-6 |5> => |30>

times-2 |6> => |12>
times-3 |6> => |18>
times-4 |6> => |24>
times-5 |6> => |30>
times-6 |6> => |36>

factors |4> => |2> + |4>
factors |6> => |2> + |3> + |6>
factors |8> => |2> + |4>
factors |9> => |3>
factors |10> => |2> + |5>
factors |12> => |2> + |3> + |4> + |6>
factors |15> => |3> + |5>
factors |16> => |2> + |4>
factors |18> => |2> + |3> + |6>
factors |20> => |2> + |4> + |5>
factors |24> => |2> + |3> + |4> + |6>
factors |25> => |5>
factors |30> => |2> + |3> + |5> + |6>
factors |36> => |2> + |3> + |4> + |6>

the-table |*> #=> table[number, times-2, times-3, times-4, times-5, times-6] rel-kets[times-2]
common-factors (*,*) #=> intersection(factors |_self1>, factors |_self2>)
