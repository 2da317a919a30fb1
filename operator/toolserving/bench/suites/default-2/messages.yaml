# Requests to /v1/messages with the fields that Claude Code sends, which a translated chat request does not have.
api: messages
optional: true
request:
  system:
    - {type: text, text: You are a coding agent., cache_control: {type: ephemeral}}
    - {type: text, text: "Do what is asked with one tool call a turn, and then answer in one sentence."}
  tools:
    - name: Read
      description: Read a file.
      input_schema:
        $schema: http://json-schema.org/draft-07/schema#
        type: object
        required: [file_path]
        properties: {file_path: {type: string}, limit: {type: number}}
        additionalProperties: false
  metadata: {user_id: user_1}

cases:
  read-then-answer:
    request:
      messages:
        - &ask
          role: user
          content:
            - {type: text, text: <system-reminder>The repository is clean.</system-reminder>}
            - {type: text, text: "Read $value, and tell me the word in it.", cache_control: {type: ephemeral}}
    calls: &read [Read: {file_path: $value}]
    then: [{result: "     1\tCardamom\n", text: [Cardamom]}]
    values: [/repo/word.txt]
  thinking-asked-for:
    request: {messages: [*ask], thinking: {type: enabled, budget_tokens: 1024}}
    calls: *read
    values: [/repo/name.txt]
  system-among-the-messages:
    request: {messages: [*ask, {role: system, content: Use paths exactly as they are given.}]}
    calls: *read
    values: [/repo/note.txt]
  result-that-is-an-error:
    request:
      messages:
        - {role: user, content: "Read /repo/old.txt. If it has moved, read it where it is now."}
        - {role: assistant, content: [{type: tool_use, id: call00001, name: Read, input: {file_path: /repo/old.txt}}]}
        - {role: user, content: [{type: tool_result, tool_use_id: call00001, is_error: true, content: "Error: it has moved to $value"}]}
    calls: *read
    values: [/repo/new.txt]
