# A coding agent as opencode, Cline and Codex set one up: read, search, edit, run, and a plan.
span: [0, 0.5]
system: >-
  You are a coding agent. Do exactly what the user asks, in the order given, with one tool call a turn. Do not read,
  check or plan anything that was not asked for. Use paths exactly as they are given. When the work is done, answer in
  one sentence.

tools:
  read:
    description: Read a file.
    required: [filePath]
    properties:
      filePath: {type: string}
  grep:
    description: Search the repository for a text. Gives the file and line of each match.
    required: [text]
    properties:
      text: {type: string}
  edit:
    description: Replace an exact piece of text in a file.
    required: [filePath, oldString, newString]
    properties:
      filePath: {type: string}
      oldString: {type: string}
      newString: {type: string}
  shell:
    description: Run a program, given as a list of words.
    required: [command]
    properties:
      command: {type: array, items: {type: string}, minItems: 1}
  close_issue:
    description: Close an issue, and name the commit that fixed it.
    required: [number, commit]
    properties:
      number: {type: integer}
      commit: {type: string}

cases:
  find-then-read:
    user: Search for RETRY_LIMIT, read the file that has it, and tell me the value of BACKOFF_MS in that file.
    calls: [grep: {text: RETRY_LIMIT}]
    then:
      - result: "src/net/policy_v3.py:4:RETRY_LIMIT = 5"
        calls: [read: {filePath: src/net/policy_v3.py}]
      - result: "1| \"\"\"Retries.\"\"\"\n2|\n3| BACKOFF_MS = 735\n4| RETRY_LIMIT = 5\n"
        text: ["735"]
  find-then-edit:
    user: Search for recieve_frame, and replace that word with receive_frame in the file that has it. Tell me the file.
    calls: [grep: {text: recieve_frame}]
    then:
      - result: "lib/codec/framing.ts:88:export function recieve_frame(bytes: Uint8Array) {"
        calls: [edit: {filePath: lib/codec/framing.ts, oldString: !has [recieve_frame], newString: !has [receive_frame]}]
      - result: Edit applied.
        text: [framing.ts]
  commit-then-close:
    send_back: {reasoning: reasoning}
    user: Run `git rev-parse HEAD`, then close issue 212 with the whole hash that it prints. Tell me the issue's new state.
    calls: [shell: {command: [git, rev-parse, HEAD]}]
    then:
      - result: {output: "9f3c1a7be04d52c86a1190fd3b7e64c2a58d0e11\n", metadata: {exit_code: 0, duration_seconds: 0.1}}
        calls: [close_issue: {number: 212, commit: 9f3c1a7be04d52c86a1190fd3b7e64c2a58d0e11}]
      - result: {number: 212, state: archived}
        text: [archived]
  moved-file:
    user: Read docs/setup.md and tell me the port that it names. If it has moved, read it where it is now.
    calls: [read: {filePath: docs/setup.md}]
    then:
      - result: "Error: docs/setup.md does not exist. It was moved to handbook/install/first_run.md"
        calls: [read: {filePath: handbook/install/first_run.md}]
      - result: "# First run\n\nThe server listens on port 947.\n"
        text: ["947"]
  failing-test:
    send_back: {no_text: absent}
    user: Run `pytest -q`, read the test file that fails, and tell me the name of the fixture that it defines.
    calls: [shell: {command: [pytest, -q]}]
    then:
      - result: "Error: exit status 1\n..F.\nFAILED tests/billing/test_refunds.py::test_partial - assert 3 == 4\n"
        calls: [read: {filePath: tests/billing/test_refunds.py}]
      - result: "import pytest\n\n\n@pytest.fixture\ndef stripedledger():\n    return []\n\n\ndef test_partial():\n    assert 3 == 4\n"
        text: [stripedledger]
  follow-up:
    send_back: {reasoning: never}
    user: Read owners.txt and tell me who owns the parser.
    calls: [read: {filePath: owners.txt}]
    then:
      - result: "parser: Ingrid (notes in team/ingrid_q3.md)\nlexer: Mateo (notes in team/mateo_old.md)\n"
        text: [Ingrid]
      - user: Now read the notes of the lexer's owner, and tell me the code name in them.
        calls: [read: {filePath: team/mateo_old.md}]
      - result: "Code name: Halyard\n"
        text: [Halyard]
  silent-command:
    optional: true
    user: Run `make clean`, then read VERSION and tell me the release's name.
    calls: [shell: {command: [make, clean]}]
    then:
      - result: ""
        calls: [read: {filePath: VERSION}]
      - result: "release: Juniper\n"
        text: [Juniper]
  result-with-template-syntax:
    user: Read site/base.html, then read the file that it includes, and tell me the word in that file.
    calls: [read: {filePath: site/base.html}]
    then:
      - result: "<html>\n{% include \"site/parts/footer_b.html\" %}\n<p>{{ title | e }} &amp; more</p>\n</html>\n"
        calls: [read: {filePath: site/parts/footer_b.html}]
      - result: "<footer>Marzipan</footer>\n"
        text: [Marzipan]
