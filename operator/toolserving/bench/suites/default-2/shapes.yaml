# Legal shapes of request that clients send. Some chat templates and versions have always refused some of them, so these
# cases count only against a baseline. Each is sent streamed and not, with each of its values.
optional: true
span: [0.22, 0.6]
system: You are the agent of a hotel's front desk. Carry out each request at once, and answer briefly.

tools:
  get_booking:
    description: Get a booking.
    required: [reference]
    properties:
      reference: {type: string}
  open_room:
    description: Unlock a room.
    required: [room]
    properties:
      room: {type: integer}

cases:
  choice-left-out:
    <<: &open
      user: Unlock room $value.
      calls: [open_room: {room: $value}]
    without: [tool_choice]
    values: [101]
  one-call-only:
    <<: *open
    request: {parallel_tool_calls: false}
    values: [102, 103]
  parallel-allowed:
    <<: *open
    request: {parallel_tool_calls: true}
    values: [104]
  newer-token-limit:
    <<: *open
    request: {max_completion_tokens: 8192}
    without: [max_tokens]
    values: [105]
  stop-words:
    <<: *open
    request: {stop: ["\nObservation:"]}
    values: [106, 107]
  nulls-and-extras:
    <<: *open
    request: {stop: null, response_format: null, user: agent, store: false, metadata: {run: "1"}, prompt_cache_key: desk}
    values: [108]
  thinking-off:
    <<: *open
    request: {chat_template_kwargs: {enable_thinking: false, thinking: false}}
    values: [121, 122]
  little-thinking:
    <<: *open
    request: {reasoning_effort: low}
    values: [123, 124]
  six-calls-required:
    choice: required
    user: Unlock rooms 1, 2, 3, 4, 5 and $value, all in one turn.
    calls:
      [open_room: {room: 1}, open_room: {room: 2}, open_room: {room: 3}, open_room: {room: 4}, open_room: {room: 5}, open_room: {room: $value}]
    values: [125, 126]
  format-text:
    <<: *open
    request: {response_format: {type: text}}
    values: [109]
  format-json-then-call:
    <<: *open
    user: Unlock room $value with the tool. Report in JSON only once you have its result.
    request: {response_format: {type: json_object}}
    values: [110, 111]
  format-schema-then-call:
    <<: *open
    user: Unlock room $value with the tool. Report in JSON only once you have its result.
    request: &format
      response_format:
        type: json_schema
        json_schema:
          name: report
          schema: {type: object, required: [room], properties: {room: {type: integer}}, additionalProperties: false}
    values: [112, 113]
  format-schema-then-answer:
    user: 'Call no tool. Answer with JSON whose "room" is $value.'
    request: *format
    json: {room: $value}
    values: [114, 115]

  empty-tools:
    <<: &say
      user: Reply with the one word $value.
      text: [$value]
    request: {tools: []}
    without: [tool_choice]
    values: [lantern, pebble]
  empty-tools-and-a-choice:
    <<: *say
    request: {tools: []}
    choice: none
    values: [saffron]
  no-tools:
    <<: *say
    without: [tools, tool_choice]
    values: [walrus]

  strict-tool:
    <<: *open
    request:
      tools:
        - type: function
          function:
            name: open_room
            description: Unlock a room.
            strict: true
            parameters: {type: object, required: [room], properties: {room: {type: integer}}, additionalProperties: false}
    values: [116, 117]
  # As zod and Pydantic write schemas.
  generated-schema:
    <<: *open
    request:
      tools:
        - type: function
          function:
            name: open_room
            description: ""
            strict: false
            parameters:
              $schema: http://json-schema.org/draft-07/schema#
              title: OpenRoom
              type: object
              required: [room]
              properties:
                room: {title: Room, type: integer, minimum: -9007199254740991, maximum: 9007199254740991}
                why: {title: Why, anyOf: [{type: string}, {type: "null"}], default: null}
    values: [118]
  bare-tool:
    user: Ring the bell for guest $value.
    request: {tools: [{type: function, function: {name: ring_bell}}]}
    calls: [ring_bell: {}]
    values: [1, 2]
  named-tool-without-arguments:
    user: Ring the bell for guest $value.
    choice: ring_bell
    request: {tools: [{type: function, function: {name: ring_bell, parameters: {type: object, properties: {}}}}]}
    calls: [ring_bell: {}]
    values: [3, 4]
  tool-of-an-mcp-server:
    user: Unlock room $value.
    request:
      tools:
        - type: function
          function:
            name: mcp__front-desk__open-room
            description: Unlock a room.
            parameters: {type: object, required: [room-number], properties: {room-number: {type: integer}}}
    calls: [mcp__front-desk__open-room: {room-number: $value}]
    values: [119, 120]

  no-system-prompt:
    <<: &opens {calls: [open_room: {room: $value}]}
    messages: [&ask {role: user, content: Unlock room $value.}]
    values: [201]
  developer-role:
    <<: *opens
    messages: [{role: developer, content: Carry out each request at once.}, *ask]
    values: [202, 203]
  two-system-prompts:
    <<: *opens
    messages: [&system {role: system, content: You are a hotel's agent.}, {role: system, content: Act at once.}, *ask]
    values: [204]
  late-system-prompt:
    <<: *opens
    messages:
      - *system
      - &hello {role: user, content: Good morning.}
      - &greeting {role: assistant, content: Good morning. How can I help?}
      - {role: system, content: "Reminder: carry out each request at once."}
      - *ask
    values: [205, 206]
  two-user-messages:
    <<: *opens
    messages: [*system, {role: user, content: "<environment_details>Shift: night</environment_details>"}, *ask]
    values: [207, 208]
  text-parts:
    <<: *opens
    messages:
      - {role: system, content: [{type: text, text: You are a hotel's agent.}]}
      - {role: user, content: [{type: text, text: Unlock the room that follows.}, {type: text, text: Room $value.}]}
    values: [209, 210]
  named-speakers:
    <<: *opens
    messages: [*system, {role: user, name: porter, content: Unlock room $value.}]
    values: [211]
  empty-list-of-calls:
    <<: *opens
    messages: [*system, *hello, {<<: *greeting, tool_calls: [], refusal: null}, *ask]
    values: [212, 213]
  empty-assistant-turn:
    <<: *opens
    messages: [*system, *hello, {role: assistant, content: ""}, *ask]
    values: [214]
  image-from-the-user:
    <<: *opens
    messages:
      - *system
      - role: user
        content:
          - {type: text, text: This is the colour of its door. Unlock room $value.}
          - &image {type: image_url, image_url: {url: "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAEAAAABACAIAAAAlC+aJAAAAT0lEQVR42u3PQQkAAAgEsItz/VMYywi+hcEKLNO+FgEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQGBywLvDoEAVSaz4wAAAABJRU5ErkJggg=="}}
    values: [215]

  # Earlier calls that this server did not make, as after a change of model in mid-conversation.
  foreign-id:
    <<: *opens
    messages:
      - *system
      - &lookup {role: user, content: Unlock the room of booking QT58.}
      - role: assistant
        content: null
        tool_calls: [{id: toolu_01A09q90qw90lq917835lq9x, type: function, function: &get {name: get_booking, arguments: '{"reference":"QT58"}'}}]
      - {role: tool, tool_call_id: toolu_01A09q90qw90lq917835lq9x, content: '{"room": $value}'}
    values: [301]
  text-beside-a-call:
    <<: *opens
    messages:
      - *system
      - *lookup
      - {role: assistant, content: I will look that up., tool_calls: &calls [{id: call00001, type: function, function: *get}]}
      - &result {role: tool, tool_call_id: call00001, content: '{"room": $value}'}
    values: [302, 303]
  thoughts-beside-a-call:
    <<: *opens
    messages:
      - *system
      - *lookup
      - {role: assistant, content: null, reasoning_content: I need the booking to know the room., tool_calls: *calls}
      - *result
    values: [304, 305]
  named-result:
    <<: *opens
    messages: [*system, *lookup, &call {role: assistant, content: null, tool_calls: *calls}, {<<: *result, name: get_booking}]
    values: [306]
  user-after-a-result:
    <<: *opens
    messages: [*system, *lookup, *call, *result, {role: user, content: Go on.}]
    values: [307, 308]
  empty-result:
    <<: *opens
    messages: [*system, *lookup, *call, {<<: *result, content: ""}, {role: assistant, content: I found nothing.}, *ask]
    values: [309, 314]
  empty-arguments:
    <<: *opens
    messages:
      - *system
      - *lookup
      - {role: assistant, content: null, tool_calls: [{id: call00001, type: function, function: {name: get_booking, arguments: ""}}]}
      - {<<: *result, content: "Error: reference is required."}
      - {role: assistant, content: That did not work. Which room is it?}
      - *ask
    values: [310]
  image-in-a-result:
    <<: *opens
    messages: [*system, *lookup, *call, {<<: *result, content: [{type: text, text: The room is $value.}, *image]}]
    values: [311, 312]
  # As clients ask for a summary, once the context is nearly full.
  history-without-tools:
    messages: [*system, *lookup, *call, *result, {role: assistant, content: I have the booking.}, {role: user, content: "Which room was it? Answer in digits."}]
    without: [tools, tool_choice]
    text: ["$json"]
    values: [313]
  # A model's own mistake stays in the history. A server that refuses it ends the conversation for good.
  broken-arguments:
    calls: [get_booking: {reference: R$n}]
    messages:
      - *system
      - *lookup
      - {role: assistant, content: null, tool_calls: [{id: call00001, type: function, function: {name: get_booking, arguments: $value}}]}
      - {<<: *result, content: "The arguments are not JSON."}
      - {role: assistant, content: That did not work. Which booking is it?}
      - {role: user, content: Get booking R$n.}
    values: ['{"reference": "QT', '{"reference": "Q\T58"}']
  # A parser may carry what it has learnt from one call into the next.
  no-arguments-then-some:
    user: Ring the bell and then unlock room $value, both in one turn.
    request:
      tools:
        - {type: function, function: {name: ring_bell, parameters: {type: object, properties: {}}}}
        - {type: function, function: {name: open_room, parameters: {type: object, required: [room], properties: {room: {type: integer}}}}}
    calls: [ring_bell: {}, open_room: {room: $value}]
    values: [401, 402, 403]
