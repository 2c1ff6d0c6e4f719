%% Erlang's JER leaves the text to a module named jsx, which Debian does not have. This one hands it to jiffy.
-module(jsx).
-export([encode/1]).

encode(Term) -> jiffy:encode(for_jiffy(Term)).

for_jiffy([{_, _} | _] = Members) -> {[{Name, for_jiffy(Value)} || {Name, Value} <- Members]};
for_jiffy(List) when is_list(List) -> [for_jiffy(Element) || Element <- List];
for_jiffy(Map) when is_map(Map) -> {[{Name, for_jiffy(Value)} || {Name, Value} <- maps:to_list(Map)]};
for_jiffy(Other) -> Other.
