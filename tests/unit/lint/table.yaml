# Each row is the schema of one property, and what lint says of it: {path within the row: kind}.
# tests/unit/lint holds lint to these rows, and tests/vllm/test_grammar.py holds the rows to XGrammar.
#   allowed:  a valid value that the grammar refuses, for a note or a harm
#   unproved: why no call can show the gap
#   xml:      true where only the parsers with XML calls cannot compile it

# Enforced, or harmless
plain: {schema: {type: string, description: x, default: y, x-extra: 1}}
any value: {schema: {}}
bounded integer: {schema: {type: integer, minimum: 1, exclusiveMaximum: 10, format: int64}}
bounded number: {schema: {type: number, exclusiveMinimum: 0, maximum: 1}}
multiple without bounds: {schema: {type: integer, multipleOf: 5}}
multiple in a short range: {schema: {type: integer, multipleOf: 5, minimum: 0, maximum: 9999}}
multiple that every integer is: {schema: {type: integer, multipleOf: 0.5, minimum: 0}}
anchored pattern: {schema: {type: string, pattern: "^(?:[a-z(?=]{2,3}|\\\\b)$"}}
pattern that is never empty: {schema: {type: string, pattern: "^[a-z]+$", minLength: 1}}
known format: {schema: {type: string, format: uri, minLength: 1}}
type beside enum: {schema: {type: string, enum: [a, b], maxLength: 1}}
type beside a reference: {schema: {$ref: "#/$defs/Point", type: object, description: x}}
type beside branches: {schema: {type: number, anyOf: [{type: integer, maximum: 0}, {const: 1.5}]}}
optional: {schema: {anyOf: [{type: string}, {type: "null"}], default: null}}
list of types: {schema: {type: [integer, "null"], minimum: 3}}
keyword of another type: {schema: {type: integer, maxLength: 1, uniqueItems: true}}
duplicates allowed: {schema: {type: array, items: {type: integer}, uniqueItems: false, minItems: 1, maxItems: 2}}
tuple: {schema: {type: array, prefixItems: [{type: integer}, {type: string}], items: false}}
allOf of one: {schema: {allOf: [{$ref: "#/$defs/Point"}]}}
oneOf by type: {schema: {oneOf: [{type: string, minLength: 0}, {type: integer}, {const: null}]}}
oneOf by discriminator: {schema: {oneOf: [{$ref: "#/$defs/Cat"}, {$ref: "#/$defs/Dog"}], discriminator: {propertyName: kind}}}
oneOf by required keys: {schema: {oneOf: [{$ref: "#/$defs/Point"}, {$ref: "#/$defs/Dog"}]}}
recursion: {schema: {$ref: "#/$defs/Tree"}}
map: {schema: {type: object, additionalProperties: {type: integer}, propertyNames: {pattern: "^[a-z]$"}}}
patterns that start apart:
  schema: {type: object, patternProperties: {"^n_[a-z]$": {type: integer}, "^s_[a-z]$": {type: string}}}
free object: {schema: {type: object}}
properties named as keywords:
  schema: {type: object, properties: {not: {type: string}, uniqueItems: {const: {if: 1}}, propertyNames: {type: integer}}}
if without then: {schema: {type: integer, if: {const: 1}}}

# Ignored
uniqueItems: {schema: {type: array, items: {type: string}, uniqueItems: true}, found: {/uniqueItems: ignored}}
contains: {schema: {type: array, items: {type: integer}, contains: {const: 7}, minContains: 1}, found: {/contains: ignored}}
not: {schema: {type: string, not: {enum: [root]}}, found: {/not: ignored}}
if:
  schema:
    type: object
    properties: {country: {type: string}, state: {type: string}}
    required: [country]
    if: {properties: {country: {const: US}}}
    then: {required: [state]}
  found: {/if: ignored}
dependentRequired:
  schema: {type: object, properties: {a: {type: string}, b: {type: string}}, dependentRequired: {a: [b]}}
  found: {/dependentRequired: ignored}
dependentSchemas:
  schema: {type: object, properties: {a: {type: string}, b: {type: string}}, dependentSchemas: {a: {required: [b]}}}
  found: {/dependentSchemas: ignored}
dependencies:
  schema: {type: object, properties: {a: {type: string}, b: {type: string}}, dependencies: {a: [b]}}
  found: {/dependencies: ignored}
multiple of a number: {schema: {type: number, multipleOf: 0.01}, found: {/multipleOf: ignored}}
multiple over 1024: {schema: {type: integer, multipleOf: 1025}, found: {/multipleOf: ignored}}
multiple with one bound: {schema: {type: integer, multipleOf: 5, minimum: 0}, found: {/multipleOf: ignored}}
multiple in a long range: {schema: {type: integer, multipleOf: 5, minimum: 0, maximum: 10000}, found: {/multipleOf: ignored}}
length beside a pattern:
  schema: {type: string, pattern: "^[a-z]+$", minLength: 3, maxLength: 300}
  found: {/minLength: ignored, /maxLength: ignored}
pattern that may be empty: {schema: {type: string, pattern: "^[a-z]?$", minLength: 1}, found: {/minLength: ignored}}
length beside a format: {schema: {type: string, format: email, maxLength: 20}, found: {/maxLength: ignored}}
pattern beside a format: {schema: {type: string, format: email, pattern: "@example\\.com$"}, found: {/pattern: ignored}}
no type: {schema: {minimum: 5}, found: {/minimum: ignored}}
beside a reference: {schema: {$ref: "#/$defs/Point", required: [y]}, found: {/required: ignored}}
beside enum: {schema: {type: string, enum: [a, 1]}, found: {/type: ignored}}
beside const: {schema: {const: abc, maxLength: 2}, found: {/maxLength: ignored}}
beside anyOf: {schema: {anyOf: [{type: integer}, {type: "null"}], minimum: 5}, found: {/minimum: ignored}}
one of two keys:
  schema: {type: object, properties: {a: {type: string}}, anyOf: [{required: [a]}, {required: [b]}]}
  found: {/type: ignored, /properties: ignored, /anyOf/0/required: ignored, /anyOf/1/required: ignored}
allOf of two: {schema: {allOf: [{$ref: "#/$defs/Point"}, {required: [y]}]}, found: {/allOf: ignored}}
reference by anchor: {schema: {$ref: "#point"}, found: {/$ref: ignored}}
reference to a file: {schema: {$ref: address.json}, found: {/$ref: ignored}, unproved: the file is never read}
inside a branch:
  schema: {anyOf: [{type: "null"}, {type: array, items: {type: array, items: {type: boolean}, uniqueItems: true}}]}
  found: {/anyOf/1/items/uniqueItems: ignored}
inside a map:
  schema: {type: object, additionalProperties: {type: number, multipleOf: 2}}
  found: {/additionalProperties/multipleOf: ignored}
names beside patterns:
  schema: {type: object, patternProperties: {"^[a-z]+$": {type: integer}}, propertyNames: {maxLength: 1}}
  found: {/propertyNames: ignored, /propertyNames/maxLength: narrowed}

# Partly enforced
oneOf that overlaps: {schema: {oneOf: [{type: integer}, {type: number}]}, found: {/oneOf: partial}}
required but undeclared:
  schema: {type: object, properties: {a: {type: string}}, required: [a, b]}
  found: {/required: partial}
lookahead: {schema: {type: string, pattern: "^(?=.*[0-9])[a-z0-9]{3}$"}, found: {/pattern: partial}, xml: true}
Unicode class in a set:
  schema: {type: string, pattern: "^[\\p{Lu}]+$"}
  found: {/pattern: partial}
patterns that overlap:
  schema: {type: object, patternProperties: {"^ab?$": {type: integer}, "^a$": {type: integer, minimum: 5}}}
  found: {/patternProperties: partial}
patterns beside open properties:
  schema: {type: object, properties: {a: {type: string}}, patternProperties: {"^n_$": {type: integer}}, additionalProperties: true}
  found: {/patternProperties: partial}
declared name that breaks propertyNames:
  schema: {type: object, properties: {Bad: {type: string}}, propertyNames: {pattern: "^[a-z]+$"}}
  found: {/propertyNames: partial}

# Not compiled
false schema: {schema: false, found: {"": uncompilable}}
not a schema: {schema: string, found: {"": uncompilable}}
unknown type: {schema: {type: float}, found: {/type: uncompilable}}
dangling reference: {schema: {$ref: "#/$defs/Missing"}, found: {/$ref: uncompilable}}
reference to itself: {schema: {$ref: "#/properties/v"}, found: {/$ref: uncompilable}}
empty enum: {schema: {enum: []}, found: {/enum: uncompilable}}
tuple of draft 7: {schema: {type: array, items: [{type: string}]}, found: {/items: uncompilable}}
exclusive bound of draft 4: {schema: {type: number, minimum: 0, exclusiveMinimum: true}, found: {/exclusiveMinimum: uncompilable}}
required of draft 3: {schema: {type: object, required: true}, found: {/required: uncompilable}}
crossed bounds: {schema: {type: number, exclusiveMinimum: 1, maximum: 1}, found: {/exclusiveMinimum: uncompilable}}
fraction as an integer's bound: {schema: {type: integer, minimum: 0.5}, found: {/minimum: uncompilable}}
bound over 64 bits: {schema: {type: integer, maximum: 18446744073709551615}, found: {/maximum: uncompilable}}
no multiple in range: {schema: {type: integer, multipleOf: 10, minimum: 1, maximum: 9}, found: {/multipleOf: uncompilable}}
multiple of zero: {schema: {type: number, multipleOf: 0}, found: {/multipleOf: uncompilable}}
crossed counts: {schema: {type: array, items: {}, minItems: 2, maxItems: 1}, found: {/minItems: uncompilable}}
minItems without items: {schema: {type: array, minItems: 1}, found: {/minItems: uncompilable}}
tuple over maxItems: {schema: {type: array, prefixItems: [{}, {}], maxItems: 1}, found: {/maxItems: uncompilable}}
true in a tuple: {schema: {type: array, prefixItems: [true]}, found: {/prefixItems: uncompilable}}
minProperties without any: {schema: {type: object, minProperties: 1}, found: {/minProperties: uncompilable}}
required over maxProperties:
  schema: {type: object, properties: {a: {}}, required: [a], maxProperties: 0}
  found: {/maxProperties: uncompilable}
lookbehind: {schema: {type: string, pattern: "(?<=a)b"}, found: {/pattern: uncompilable}}
backreference: {schema: {type: string, pattern: "^(a)\\1$"}, found: {/pattern: uncompilable}}
word boundary: {schema: {type: string, pattern: "\\bid\\b"}, found: {/pattern: uncompilable}}
Unicode class: {schema: {type: string, pattern: "^\\p{L}+$"}, found: {/pattern: uncompilable}}
bare brace: {schema: {type: string, pattern: "^{a}$"}, found: {/pattern: uncompilable}}
group modifier: {schema: {type: string, pattern: "^(?i:a)$"}, found: {/pattern: uncompilable}}
leading flag: {schema: {type: string, pattern: "(?i)^a$"}, found: {/pattern: uncompilable}, xml: true}

# Stricter than the schema
unanchored pattern: {schema: {type: string, pattern: "^https://"}, found: {/pattern: narrowed}, allowed: "https://example.com"}
label with a length: {schema: {type: string, maxLength: 64}, found: {/maxLength: narrowed}, allowed: "two\nlines"}
fixed length: {schema: {type: string, minLength: 80, maxLength: 80}, found: {/maxLength: narrowed}}
optional key first:
  schema: {type: object, properties: {body: {type: string}, title: {type: string}}, required: [title]}
  found: {/properties: narrowed}
  allowed: {title: Crash, body: It crashes}
object without properties: {schema: {type: object, properties: {}}, found: {"": narrowed}, allowed: {a: 1}}
array without items: {schema: {type: array, maxItems: 3}, found: {"": narrowed}, allowed: [1]}
nullable: {schema: {type: string, nullable: true}, found: {/nullable: narrowed}}

# A valid call is changed
text with a length: {schema: {type: string, maxLength: 100}, found: {/maxLength: harmful}, allowed: "two\nlines"}
text that is not empty: {schema: {type: string, minLength: 1}, found: {/minLength: harmful}, allowed: 'See "main".'}
optional texts in a list:
  schema: {type: array, items: {anyOf: [{type: "null"}, {type: string, minLength: 1, maxLength: 65}]}}
  found: {/items/anyOf/1/maxLength: harmful}
  allowed: ['C:\temp']

# No rule at all
path: {schema: {type: string, format: path}, found: {/format: advisory}}
JSON in a string: {schema: {type: string, format: json}, found: {/format: advisory}}
