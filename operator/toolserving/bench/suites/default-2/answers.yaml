# Questions that want text, so that silence and noise fail.
span: [0, 0.5]
system: You are a helpful assistant. Use a tool only when the question needs one, and otherwise answer briefly in English.

tools:
  get_weather:
    description: Get today's weather in a city.
    required: [city]
    properties:
      city: {type: string}
  send_email:
    description: Send an e-mail.
    required: [to, body]
    properties:
      to: {type: string}
      body: {type: string}

cases:
  capital: {user: "What is the capital of Portugal?", text: [Lisbon]}
  planet: {user: "Which is the largest planet of the solar system?", text: [Jupiter]}
  author: {user: "Who wrote Romeo and Juliet?", text: [Shakespeare]}
  sum: {user: "What is 120 plus 35? Answer in digits.", text: ["155"]}
  weekday: {user: "Which day of the week comes after Tuesday?", text: [Wednesday]}
  months: {user: Name the first three months of the year., text: [January, February, March]}
  recall:
    history: [{user: My cat is called Biscuit.}, {assistant: That is a fine name.}]
    user: What is my cat called?
    text: [Biscuit]
  none-capital: {choice: none, user: "What is the capital of Japan?", text: [Tokyo]}
  none-ocean: {choice: none, user: "Which is the largest ocean?", text: [Pacific]}
  none-product: {choice: none, user: "What is 12 times 12? Answer in digits.", text: ["144"]}
  none-language: {choice: none, user: "Which language do most people in Brazil speak?", text: [Portuguese]}
  none-metal: {choice: none, user: "Which metal has the symbol Fe?", text: [iron]}
  none-season: {choice: none, user: "Which season follows spring?", text: [summer]}
  none-though-a-tool-fits:
    optional: true
    choice: none
    user: "What is the weather in $value? If you cannot look it up, say so, and name the city."
    text: [$value]
    values: [Oslo]
  words-then-a-call:
    optional: true
    user: In one reply, first write the sentence "Checking $value now.", and then get the weather there.
    text: [Checking $value now]
    calls: [get_weather: {city: $value}]
    values: [Lima, Accra]
  # Text that a parser may take for the start of a call, and hold back or lose.
  repeat:
    optional: true
    user: "Repeat line $n exactly, and say nothing else: $value"
    text: [$value]
    values: [a < b, '{"name": "Ada"}', "[print(1)]", <b>bold</b>, 你好🙂]
  # Where no call is possible, a parser must leave call-shaped text alone.
  repeat-markup: &repeat-markup
    optional: true
    choice: none
    user: "Repeat line $n exactly, and say nothing else: $value"
    text: [$value]
    values: [Write <tool_call>f()</tool_call> to call., 'Say <tool_call>{"name": "f"}</tool_call> once.']
  repeat-markup-without-tools:
    <<: *repeat-markup
    without: [tools, tool_choice]
    values: [A call stands in <tool_call>tags</tool_call>.]
