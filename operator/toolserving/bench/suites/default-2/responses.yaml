# Requests to /v1/responses with the fields that Codex sends, which a translated chat request does not have.
api: responses
optional: true
request:
  instructions: You are a coding agent. Do what is asked with one tool call a turn, and then answer in one sentence.
  tools:
    - &shell
      type: function
      name: shell
      description: Run a program, given as a list of words.
      strict: false
      parameters:
        type: object
        required: [command]
        properties: {command: {type: array, items: {type: string}}, workdir: {type: string}}
        additionalProperties: false
  tool_choice: auto
  parallel_tool_calls: false
  reasoning: null
  store: false
  include: []
  prompt_cache_key: 0199a213-81c0-7800-8aa1-bbab2a035a53

cases:
  run-then-answer:
    request:
      input: &input
        - {type: message, role: developer, content: [{type: input_text, text: You may run any command.}]}
        - {type: message, role: user, content: [{type: input_text, text: "<environment_context>cwd: /repo</environment_context>"}]}
        - {type: message, role: user, content: [{type: input_text, text: "Run `cat $value`, and tell me the word that it prints."}]}
    calls: &cat [shell: {command: [cat, $value]}]
    then: [{result: "Exit code: 0\nOutput:\nTamarind\n", text: [Tamarind]}]
    values: [word.txt]
  thinking-asked-for:
    request: {input: *input, reasoning: {effort: low, summary: auto}, include: [reasoning.encrypted_content]}
    calls: *cat
    values: [name.txt]
  beside-a-free-text-tool:
    request:
      input: *input
      tools: [*shell, {type: custom, name: apply_patch, description: Apply a patch to files., format: {type: text}}]
    calls: *cat
    values: [note.txt]
  in-a-namespace:
    request:
      input: Close issue $value.
      tools:
        - type: namespace
          name: mcp__tracker
          description: The issue tracker.
          tools:
            - type: function
              name: close_issue
              description: Close an issue.
              parameters: {type: object, required: [number], properties: {number: {type: integer}}}
    calls: [mcp__tracker__close_issue: {number: $value}]
    values: [41]
