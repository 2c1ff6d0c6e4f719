%% `erl -run decode main TYPE FILE print|discard` decodes each record of a file. `print` also writes it as a line of JSON.
-module(decode).
-export([main/1]).

main([Type, File, Mode]) ->
    {ok, Octets} = file:read_file(File),
    {ok, Out} = file:open("/dev/stdout", [append, raw, binary, delayed_write]),
    each(list_to_atom(Type), Octets, Mode, Out),
    ok = file:close(Out),
    halt().

each(_, <<>>, _, _) ->
    ok;
each(Type, Octets, Mode, Out) ->
    {ok, Record, Rest} = 'TAP-0312':decode(Type, Octets),
    case Mode of
        "print" ->
            {ok, Json} = 'TAP-0312':jer_encode(Type, Record),
            ok = file:write(Out, [Json, $\n]);
        "discard" ->
            ok
    end,
    each(Type, Rest, Mode, Out).
