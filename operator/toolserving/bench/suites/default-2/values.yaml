# Values that parsers and streams mangle. Each is dictated twice, streamed and not, and must arrive byte for byte.
# Some parsers have always changed some of them, so these cases count only against a baseline.
optional: true
span: [0.22, 0.6]
system: >-
  You store values for a program. Make the one call that is asked for, at once. A value is given as JSON: pass exactly
  that value, with its type, its spaces and its line ends. Never trim, convert or correct it.

tools:
  set_text:
    description: Store a string.
    required: [key, text]
    properties:
      key: {type: string}
      text: {type: string}
  set_note:
    description: Store a string, or null to remove it.
    required: [key, note]
    properties:
      key: {type: string}
      note: {anyOf: [{type: string}, {type: "null"}]}
  set_mode:
    description: Store a mode.
    required: [key, mode]
    properties:
      key: {type: string}
      mode: {type: string, enum: [none, "null", auto, "true", "1"]}
  set_number:
    description: Store a number.
    required: [key, number]
    properties:
      key: {type: string}
      number: {type: number}
  set_count:
    description: Store an integer, or null to remove it.
    required: [key, count]
    properties:
      key: {type: string}
      count: {type: [integer, "null"]}
  set_flag:
    description: Store true or false.
    required: [key, flag]
    properties:
      key: {type: string}
      flag: {type: boolean}
  set_list:
    description: Store a list of strings.
    required: [key, entries]
    properties:
      key: {type: string}
      entries: {type: array, items: {type: string}}
  set_rows:
    description: Store rows.
    required: [key, rows]
    properties:
      key: {type: string}
      rows:
        type: array
        items:
          type: object
          required: [name, arguments]
          properties:
            name: {type: string}
            arguments: {type: array, items: {type: integer}}
          additionalProperties: false
  set_anything:
    description: Store a value of any type.
    required: [key, value]
    properties:
      key: {type: string}
      value: {description: Any JSON value.}
  set_map:
    description: Store an object with keys of your choice.
    required: [key, map]
    properties:
      key: {type: string}
      map: {type: object, additionalProperties: true}
  define:
    description: Define a function of the program.
    required: [name, arguments, type]
    properties:
      name: {type: string}
      arguments: {type: string}
      type: {type: string}
  write_file:
    description: Write a whole file.
    required: [path, content]
    properties:
      path: {type: string}
      content: {type: string}

cases:
  whitespace:
    <<: &text
      user: Use set_text to store the string $json under the key k$n.
      calls: [set_text: {key: k$n, text: $value}]
    values:
      - "    return total"
      - "\tgo build ./..."
      - "Name: "
      - "last line\n"
      - "\n\n## Usage"
      - "        if ready:\n            start()\n"
      - " "
  like-null:
    <<: *text
    values: [none, None, "null", nil]
  like-another-type:
    <<: *text
    values: ["42", "007", "1.10", "1e3", "true", "False", "[1, 2]", '{"a": 1}', '"quoted"']
  empty:
    <<: *text
    values: [""]
  escapes:
    <<: *text
    values:
      - 'C:\new\table\readme.txt'
      - '^\d+\.\d+\s*"(\w+)"$'
      - 'print("a\nb", end='''')'
      - "one\r\ntwo"
      - 'caf\u00e9 stays escaped'
  code:
    <<: *text
    values:
      - "function f() {\n  return {a: [1, {b: \"}\"}]};\n}"
      - "```sh\necho \"${HOME}\" && ls *.py | wc -l\n```"
      - "a,  b ,   c\n\n\nd"
  markup:
    <<: *text
    values:
      - <div class="row"><br/>text</div>
      - a &lt; b &amp;&amp; c > d & e
      - if (a < b) { x = y << 2; } // <
      - <![CDATA[ raw ]]><!-- note -->
      - <parameter name="x">1</parameter>
      - Wrap calls in <tool_call> and </tool_call> tags.
      - Thoughts go between <think> and </think> tags.
  scripts:
    <<: *text
    values: [設定を保存しました, "Ünïcödé — “quotes” ½", "ship it 🚀👩‍💻🇳🇴", مرحبا بالعالم]
  nullable:
    user: Use set_note to store the value $json under the key k$n.
    calls: [set_note: {key: k$n, note: $value}]
    values: [null, none, "123", ""]
  enum:
    user: Use set_mode to store the string $json under the key k$n.
    calls: [set_mode: {key: k$n, mode: $value}]
    values: [none, "null", "1"]
  number:
    user: Use set_number to store $json under the key k$n.
    calls: [set_number: {key: k$n, number: $value}]
    values: [-0.25, 3.141592653589793, 0.000001]
  integer:
    user: Use set_count to store $json under the key k$n.
    calls: [set_count: {key: k$n, count: $value}]
    values: [0, -17, 9007199254740993, null]
  flag:
    user: Use set_flag to store $json under the key k$n.
    calls: [set_flag: {key: k$n, flag: $value}]
    values: [false]
  list:
    user: Use set_list to store $json under the key k$n.
    calls: [set_list: {key: k$n, entries: $value}]
    values: [[], ["1", "true", "a, b"], ["it's", "]", 'say "hi"']]
  rows:
    user: Use set_rows to store $json under the key k$n.
    calls: [set_rows: {key: k$n, rows: $value}]
    values: [[{name: first, arguments: [1, 2]}, {name: second, arguments: []}]]
  untyped:
    user: Use set_anything to store $json under the key k$n.
    calls: [set_anything: {key: k$n, value: $value}]
    values: [12, [true, null]]
  map:
    user: Use set_map to store $json under the key k$n.
    calls: [set_map: {key: k$n, map: $value}]
    values: [{Content-Type: text/plain, retry: {after: {seconds: 5}}}, {id: "10", spare: null}]
  # Arguments with the names that a call's own parts have.
  reserved-names:
    user: Use define with the name $json, the arguments "x$n" and the type "function".
    calls: [define: {name: $value, arguments: x$n, type: function}]
    values: [set_text, area]
  file:
    user: "Use write_file to write src/rates_$n.py, with exactly the lines between the fences.\n\n```\n$value```"
    calls: [write_file: {path: src/rates_$n.py, content: !text $value}]
    values: [!module 12, !module 24, !module 48]
  # Parsers of XML-like calls end a value at the first tag that could close it.
  closing-tags:
    <<: *text
    values:
      - It ends at </parameter></function> and goes on.
      - It ends at </tool_call> and goes on.
      - It ends at </arg_value> and goes on.
      - Use <arg_key>a</arg_key><arg_value>1</arg_value> here.
