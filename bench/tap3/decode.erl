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
    {First, Rest} = split_binary(Octets, record_size(Octets)),
    {ok, Record} = 'TAP-0312':decode(Type, First),
    case Mode of
        "print" ->
            {ok, Json} = 'TAP-0312':jer_encode(Type, Record),
            ok = file:write(Out, [Json, $\n]);
        "discard" ->
            ok
    end,
    each(Type, Rest, Mode, Out).

%% The generated decoder can return what follows a record, but copies it each time. So the records are cut apart here.
record_size(Octets) ->
    Tag = tag_size(Octets),
    case Octets of
        <<_:Tag/binary, 0:1, Length:7, _/binary>> -> Tag + 1 + Length;
        <<_:Tag/binary, 128, _/binary>> -> byte_size(Octets);
        <<_:Tag/binary, 1:1, Count:7, Length:Count/unit:8, _/binary>> -> Tag + 1 + Count + Length
    end.

tag_size(<<_:3, 31:5, 1:1, _/bits>>) -> 3;
tag_size(<<_:3, 31:5, _/binary>>) -> 2;
tag_size(_) -> 1.
