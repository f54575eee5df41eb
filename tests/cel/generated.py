"""Seeded expressions and data: mostly well typed, so that they run deep, and now and then not."""

import random

# `{kind}` stands for an expression of that kind. Each is put in brackets half of the time, so
# that precedence is tested too.
#
# Left out, as faults or liberties of cel-expr-python:
# - NUL in a string, where it cuts the string short;
# - int() and uint() of a bool, which it allows: hence `+ 0` and the like inside them;
# - substring() up to the very end, which it refuses, and ''.split(''): hence the padding;
# - the order of a map's keys, which is its own: hence `+ []` before map() and filter();
# - true beside 1 among a map's keys, which it merges on the way to Python.
FORMS = {
    "bool": """
        {bool} && {bool} ; {bool} || {bool} ; !({bool}) ; {any} == {any} ; {any} != {any} ;
        {number} < {number} ; {number} <= {number} ; {number} > {number} ; {number} >= {number} ;
        {number} == {number} ; {string} < {string} ; {string} == {string} ; {bool} > {bool} ;
        {time} < {time} ; {span} >= {span} ; {any} in {list} ; {string} in {map} ;
        {int} in {map} ; {any} in [1, 2.5, 'a', true, null] ; has(({map}).a) ; has(args.m.k) ;
        has(args.absent) ; ({string}).startsWith({string}) ; ({string}).endsWith({string}) ;
        ({string}).contains({string}) ; ({string}).matches('^[a-c]+$|é.') ;
        ({list}).all(x, x != {any}) ; ({list}).exists(x, x > {number}) ;
        ({list}).exists_one(x, x == {any}) ; ({map}).exists(x, x == {string}) ;
        ({list}).exists(x, ({list}).all(y, x == y)) ; type({any}) == type({any}) ;
        type({any}) == string""",
    "int": """
        {int} + {int} ; {int} - {int} ; {int} * {int} ; {int} / {int} ; {int} % {int} ;
        -({int}) ; size({string}) ; size({list}) ; ({map}).size() ; int(({double}) + 0.0) ;
        int(({uint}) + 0u) ; int(({string}) + '') ; int(({time}) + duration('0s')) ;
        ({string}).indexOf({string}) ;
        ({string}).lastIndexOf({string}) ; ({time}).getFullYear() ; ({time}).getMonth() ;
        ({time}).getDate('-08:00') ; ({time}).getDayOfMonth() ; ({time}).getDayOfYear() ;
        ({time}).getDayOfWeek('Asia/Tokyo') ; ({time}).getHours('America/New_York') ;
        ({time}).getMinutes('+05:45') ; ({time}).getSeconds() ; ({time}).getMilliseconds() ;
        ({span}).getHours() ; ({span}).getMinutes() ; ({span}).getSeconds() ;
        ({span}).getMilliseconds()""",
    "uint": """
        {uint} + {uint} ; {uint} - {uint} ; {uint} * {uint} ; {uint} / {uint} ; {uint} % {uint} ;
        uint(({int}) + 0)""",
    "double": """
        {double} + {double} ; {double} - {double} ; {double} * {double} ; {double} / {double} ;
        -({double}) ; double({number}) ; double({string})""",
    "string": """
        {string} + {string} ; string({int}) ; string({uint}) ; string({time}) ;
        string(bytes({string})) ; ({string}).lowerAscii() ; ({string}).upperAscii() ;
        ({string}).trim() ; ({string}).charAt({int}) ; ({string}).substring({int}) ;
        (({string}) + 'wxyz').substring(({int}) % 4, ({int}) % 4) ;
        ({string}).replace({string}, {string}) ;
        ({string}).replace({string}, {string}, {int}) ;
        (({string}) + 'z').split({string}).join({string})""",
    "list": """
        [{any}, {any}] ; [{int}, {int}, {int}] ; {list} + {list} ;
        (({list}) + []).map(x, [x, {any}]) ; (({list}) + []).filter(x, x != {any}) ;
        (({list}) + []).map(x, x > {int}, x * 2) ;
        (({string}) + 'z').split({string}) ; (({string}) + 'z').split({string}, {int})""",
    "map": """
        {{'a': {any}}} ; {{({string}) + '': {any}, ({int}) + 0: {any}}} ;
        {{true: {any}, 5u: {any}}}""",
    "time": "{time} + {span} ; {time} - {span} ; timestamp(string({time}))",
    "span": "{span} + {span} ; {span} - {span} ; {time} - {time}",
}
ANY_KIND = ["{bool} ? ({same}) : {same}", "({list})[{int}]", "({map})[{string}]", "({map}).a"]
LEAVES = {
    "bool": ["true", "false", "args.b"],
    "int": ["0", "1", "2", "3", "-1", "-7", "100", "0x1F", "9223372036854775807", "args.i"],
    "uint": ["0u", "1u", "7u", "18446744073709551615u"],
    "double": ["0.0", "1.0", "-2.5", "99.5", ".5", "1e300", "args.d"],
    "string": ["''", "'a'", '"b"', "'abcab'", "'É é\\n'", "'98.00'", "'12'", "r'\\d'", "args.s"],
    "list": ["[]", "[1, 2, 3]", "['a', 'b']", "args.l", "args['l']"],
    "map": ["{}", "{'a': 1, 'b': 'a'}", "args.m"],
    "time": ["timestamp('2024-02-29T23:30:00.25Z')", "timestamp('1999-07-04T01:02:03-07:00')"],
    "span": ["duration('90m')", "duration('-1.5s')", "duration('100h1ms')"],
}
SCALARS = [None, True, False, 0, 1, 2, 120, 1.0, 2.5, "", "a", "98.00", "🐱a"]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.depth = 0

    def expression(self):
        return self[self.random.choice(["any", "bool"])]

    def __getitem__(self, kind):
        choose, chance = self.random.choice, self.random.random
        if kind == "any" or chance() < 0.02:
            if chance() < 0.2:
                return choose(["null", "args.any", "args.any", "args.absent"])
            kind = choose(list(FORMS))
        elif kind == "number":
            kind = choose(["int", "int", "double", "uint"])
        if chance() < self.depth * 0.35:
            return choose(LEAVES[kind])
        form = choose(ANY_KIND if chance() < 0.08 else FORMS[kind].split(";"))
        self.depth += 1
        text = form.strip().replace("same", kind).format_map(self)
        self.depth -= 1
        return f"({text})" if chance() < 0.5 else text

    def arguments(self):
        choose = self.random.choice
        return {
            "b": choose([True, False]),
            "i": choose([0, 1, -3, 120, 2**40]),
            "d": choose([0.0, 1.0, 100.5, -1e-9]),
            "s": choose(["", "a", "a,b,,c", " Ab\t", "🐱é", "-4", "1e3"]),
            "l": self.random.choices(SCALARS, k=choose([0, 1, 3])),
            "m": {choose("abk"): choose(SCALARS)},
            "any": choose([*SCALARS, [1], {"a": None}]),
        }
