-- If-then machines: a node fires when the input is like its pattern, as strongly as it is alike.
-- Try `conclude (|wet grass> + |wet street>)`, `conclude |wet grass>` and `conclude^2 (|wet grass> + |wet street>)`.

-- Two patterns for one node make an "or"; the kets within a pattern make a soft "and".
pattern |node: rain: 1> => |wet grass> + |wet street>
pattern |node: rain: 2> => |dark sky> + |open umbrellas>
then |node: rain: *> => |it rained>

pattern |node: sprinkler: 1> => |wet grass> + |dry street>
then |node: sprinkler: *> => |the sprinkler was on>

-- One machine's conclusion can be another's pattern.
pattern |node: garden: 1> => |it rained>
then |node: garden: *> => |no need to water>

conclude (*) #=> then drop-below[0.5] similar-input[pattern] |_self>
